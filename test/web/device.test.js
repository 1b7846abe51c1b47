import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { devices } from 'playwright-core'
import t from 'tap'
import {
  button,
  go,
  needsBrowser,
  newDevice,
  openApp,
  pairingCode,
  reads,
  say,
  shareBrowser,
  stored,
} from '../support/browser.js'
import { needs } from '../support/programs.js'
import { startProxy } from '../support/proxy.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { LOGIN, startNginx } from './nginx.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run) => t.test(name, needsBrowser, run)
const behindNginx = (name, run) => t.test(name, { ...needsBrowser, ...needs('nginx', 'nginx-light') }, run)

const shows = (page, text) => page.getByText(text).first().waitFor()
const installed = (page) => until(() => page.evaluate(() => !!navigator.serviceWorker.controller))

async function demoSession(page, text) {
  const { id } = await server.createSession({ agent: 'demo' })
  await go(page, `/s/${id}`)
  await shows(page, 'What shall we work on?')
  await say(page, `echo ${text}`)
  await reads(page, `You said: echo ${text}`)
  await until(async () => (await stored(page)).includes(`\\"You said: echo ${text}`), 'the device to keep a copy')
  return id
}

t.test('the app is served without a token, compressed, and only hashed files are cached for good', async (t) => {
  const get = (path) => fetch(server.url + path, { headers: { 'accept-encoding': 'br' } })
  const [, script] = (await (await get('/')).text()).match(/src="\.(\/assets\/.+?)"/)
  const { headers } = await get(script)
  t.equal(headers.get('content-encoding'), 'br')
  t.match(headers.get('cache-control'), /immutable/)
  for (const path of ['/', '/sw.js', '/manifest.webmanifest'])
    t.match((await get(path)).headers.get('cache-control'), /max-age=0/, path)
  const missing = await get('/assets/gone-1234.js')
  t.equal(missing.status, 404)
  t.notMatch(missing.headers.get('cache-control') ?? '', /immutable/)
})

t.test('the script before the first screen is at most 100 KB gzipped', async (t) => {
  const paths = (await (await fetch(server.url)).text()).match(/\/assets\/[^"]+\.js/g)
  const scripts = await Promise.all(paths.map(async (path) => (await fetch(server.url + path)).text()))
  const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0)
  t.ok(bytes <= 100_000, `${bytes} bytes`)
})

test('offline, it opens from its copy, and later sends the outbox of every session once', async (t) => {
  const proxy = await startProxy(t, server.url)
  const page = await openApp(t, server, { url: proxy.url, serviceWorkers: 'allow' })
  const ids = [await demoSession(page, 'one'), await demoSession(page, 'two')]
  await installed(page)

  proxy.refuse()
  await say(page, 'echo later')
  await go(page, `/s/${ids[0]}`)
  await reads(page, 'You said: echo one')
  await say(page, 'echo later')
  await until(async () => (await stored(page)).match(/echo later/g)?.length === 2)
  await page.reload()
  await reads(page, 'You said: echo one')
  await shows(page, 'Offline · 2 messages unsent')
  await reads(page, 'Sends when the server is back')

  proxy.restore()
  await page.evaluate(() => dispatchEvent(new Event('online')))
  await reads(page, 'You said: echo later')
  for (const id of ids) {
    const later = async (type) =>
      (await server.transcript(id)).filter((event) => event.type === type && event.text.endsWith('later'))
    await until(async () => (await later('assistant_text')).length)
    t.equal((await later('user_message')).length, 1)
  }
  t.equal(await page.locator('.banner').count(), 0)
})

test("on launch, the open conversation's socket does not wait behind the list's", async (t) => {
  const { id } = await server.createSession()
  const page = await openApp(t, server, { route: `/s/${id}` })
  await shows(page, 'What shall we work on?')
  const opened = []
  page.on('websocket', (socket) => opened.push(new URL(socket.url()).pathname))
  await page.reload()
  await until(() => opened.length >= 2)
  t.strictSame(opened, [`/v1/sessions/${id}/socket`, '/v1/socket'])
})

test('a silent link is replaced on waking and a hung connect is retried, with no banner for a short drop', async (t) => {
  const proxy = await startProxy(t, server.url)
  const { id, agent } = await server.working()
  const page = await openApp(t, server, { url: proxy.url, route: `/s/${id}` })
  await reads(page, 'Working')
  const wake = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange', { bubbles: true })))
  // Time stands still in the page, so the drop is short however slow this machine is.
  await page.clock.install()
  await page.clock.pauseAt(Date.now() + 60_000)
  const runUntil = (text) =>
    until(async () => {
      await page.clock.runFor(16)
      return page.getByRole('main').getByText(text).count()
    })

  proxy.silence()
  await agent.text('Said in the silence')
  await wake()
  await runUntil('Said in the silence')
  t.equal(await page.locator('.banner').count(), 0)

  proxy.hang()
  const { accepted } = proxy
  await wake()
  await until(() => proxy.accepted > accepted)
  await agent.text('Said during the hang')
  await page.clock.runFor(4000)
  await shows(page, 'Offline')
  proxy.restore()
  await page.clock.resume()
  await reads(page, 'Said during the hang')
  await page.locator('.banner').waitFor({ state: 'detached' })
})

test('over plain HTTP under another name, it pairs, chats and copies', async (t) => {
  const named = await startServer(t, { flags: { publicUrl: 'http://laptop.test' } })
  const { id } = await named.createSession({ agent: 'demo' })
  const page = await openApp(t, named, {
    url: named.url.replace('127.0.0.1', 'laptop.test'),
    route: `/s/${id}`,
    serviceWorkers: 'allow',
  })
  t.notOk(await page.evaluate(() => isSecureContext))
  await say(page, 'echo\n```\nsome code\n```')
  await button(page, 'Stop').waitFor({ state: 'detached' })
  await page.locator('.prose code').getByText('some code').waitFor()
  await button(page, 'Copy code').click()
  await page.getByRole('textbox').press('Control+V')
  t.equal(await page.getByRole('textbox').inputValue(), 'some code')
})

test('Safari on iOS keeps the code for the home-screen app, where it is typed', async (t) => {
  const { userAgent } = devices['iPhone 13']
  const code = await pairingCode(server)
  const safari = await newDevice(t, { userAgent })
  await safari.goto(`${server.url}/#pair=${code}`)
  await shows(safari, 'Add to Home Screen')
  await shows(safari, code)
  t.notMatch(safari.url(), code)

  const app = await newDevice(t, { userAgent })
  await app.addInitScript(() => (navigator.standalone = true))
  await app.goto(server.url)
  await app.getByLabel('Pairing code').fill('WRONG')
  await button(app, 'Pair this device').click()
  await app.getByRole('alert').waitFor()
  await app.getByLabel('Pairing code').fill(code.toLowerCase())
  await button(app, 'Pair this device').click()
  await app.getByRole('link', { name: 'New session' }).waitFor()
  t.equal((await server.call('GET', '/v1/devices')).devices.at(-1).name, 'iPhone')
})

test('unpairing wipes the device, and so does being revoked from another', async (t) => {
  const leaving = await openApp(t, server)
  const id = await demoSession(leaving, 'private')
  await leaving.getByRole('textbox').fill('A draft')
  const revoked = await openApp(t, server, { route: `/s/${id}`, userAgent: 'Firefox Android' })
  await shows(leaving, '“Firefox on Android” was paired')
  await until(async () => (await stored(revoked)).includes('private'))

  await button(leaving, 'Devices').click()
  await button(leaving, 'Revoke Firefox on Android').click()
  await button(leaving, 'Revoke').click()
  await shows(revoked, 'no longer paired')
  t.equal(await stored(revoked), '[]')

  await go(leaving, '/settings')
  await button(leaving, 'Unpair this device').click()
  await button(leaving, 'Unpair').click()
  await shows(leaving, 'no longer paired')
  t.equal(await stored(leaving), '[]')
})

test('with no address that a phone can reach, it shows no QR code and checks the one that is given', async (t) => {
  const page = await openApp(t, server, { route: '/settings/phone' })
  await shows(page, `tailscale serve --bg ${new URL(server.url).port}`)
  const proxy = await startProxy(t, server.url)
  const check = (url) =>
    page
      .getByLabel('Address')
      .fill(url)
      .then(() => button(page, 'Check and save').click())
  proxy.refuse()
  // A spelling of loopback that the app takes for another machine.
  await check(proxy.url.replace('127.0.0.1', '[::ffff:7f00:1]'))
  await shows(page, 'cannot reach')
  proxy.restore()
  await check(proxy.url)
  await shows(page, 'works only on this computer')
  t.equal(await page.locator('.qr').count(), 0)
})

for (const strip of [true, false]) {
  behindNginx(
    `it works and upgrades behind basic auth, on a sub-path that is ${strip ? 'stripped' : 'kept'}`,
    async (t) => {
      const { url, folder } = await startNginx(t, server, { strip })
      const page = await openApp(t, server, { url, httpCredentials: LOGIN, serviceWorkers: 'allow' })
      await demoSession(page, 'proxied')
      await installed(page)
      const manifest = await (await page.context().newCDPSession(page)).send('Page.getAppManifest')
      t.match(manifest, { url: `${url}/manifest.webmanifest`, errors: { length: 0 }, data: /standalone/ })

      const original = async (path) => (await fetch(server.url + path)).text()
      writeFileSync(join(folder, 'index.html'), (await original('/')).replace('<html', '<html data-upgraded'))
      writeFileSync(join(folder, 'sw.js'), (await original('/sw.js')).replace(/\b[0-9a-f]{16}\b/g, 'next'))
      await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')))
      await button(page, 'Reload').click()
      await page.locator('html[data-upgraded]').waitFor()
      await reads(page, 'You said: echo proxied')
    },
  )
}

test('the list puts who needs you first, and renames, archives and deletes', async (t) => {
  const { id } = await server.working()
  const page = await openApp(t, server, { route: `/s/${id}` })
  const other = await server.working()
  const row = (session) => page.locator(`.sidebar a[href="#/s/${session}"]`)
  await other.agent.ask('card')
  await row(other.id).getByText('Needs you').waitFor()
  t.equal(await page.locator('.session').first().getAttribute('href'), `#/s/${other.id}`)

  const choose = (name) =>
    button(page, 'Session menu')
      .click()
      .then(() => button(page, name).click())
  await choose('Rename')
  await page.getByLabel('Title').fill('Cart bug')
  await button(page, 'Save').click()
  await row(id).getByText('Cart bug').waitFor()
  await choose('Archive')
  await row(id).waitFor({ state: 'detached' })
  await page.getByLabel('Status').selectOption('Archived')
  await page.getByRole('link', { name: /Cart bug/ }).click()
  await choose('Delete')
  await button(page.getByRole('dialog', { name: 'Delete this session?' }), 'Delete').click()
  await page.getByText('Choose a session, or start one').waitFor()
  t.equal((await server.request('GET', `/v1/sessions/${id}`)).status, 404)
})
