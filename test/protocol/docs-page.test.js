import { readFileSync } from 'node:fs'
import t from 'tap'
import { PUBLISHED } from '../../scripts/openapi/document.js'
import { button, needsBrowser, newDevice, shareBrowser } from '../support/browser.js'
import { startServer } from '../support/server.js'

shareBrowser(t)
const server = await startServer(t, { flags: { publicUrl: 'http://holdfast.test/chats' } })
const base = `${server.url}/chats`

t.test('openapi.yaml is served without a token', async (t) => {
  t.equal(await (await fetch(`${base}/openapi.yaml`)).text(), readFileSync(PUBLISHED, 'utf8'))
})

t.test('/docs shows the routes and calls them, under a sub-path and with no other host', needsBrowser, async (t) => {
  const page = await newDevice(t)
  const strays = []
  page.on('request', (request) => request.url().startsWith(`${base}/`) || strays.push(request.url()))
  await page.goto(`${base}/docs/`)
  await page.getByText('Attach to a session').click()
  await page.getByText('Each frame from the client').waitFor()

  const health = page.locator('.opblock', { hasText: '/healthz' })
  await health.getByText('/healthz').click()
  await button(health, /Try it out/).click()
  const [response] = await Promise.all([page.waitForResponse(/healthz/), button(health, 'Execute').click()])
  t.equal(response.url(), `${base}/healthz`)
  t.equal(response.status(), 200)
  t.strictSame(strays, [])
})
