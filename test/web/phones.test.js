// Connecting a phone, and the ways of iOS, which Chromium is made to imitate here.
import { request } from 'node:http'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  go,
  needsBrowser,
  newDevice,
  openApp,
  pairingCode,
  PHONE,
  reads,
  say,
  shareBrowser,
  stored,
} from '../support/browser.js'
import { startServer } from '../support/server.js'
import { standIn } from '../support/stand-in.js'
import { until } from '../support/wait.js'

shareBrowser(t)
const env = { NODE_OPTIONS: `--import=${new URL('../hosting/resolve-test-names.js', import.meta.url).href}` }
const server = await startServer(t, { env })
const test = (name, run) => t.test(name, needsBrowser, run)
const shows = (page, text) => page.getByText(text).first().waitFor()
const LOGIN = { username: 'me', password: 'secret' }

/** A proxy with a password, which strips its sub-path. */
async function startGuard(t, target) {
  const allowed = ({ headers }) => headers.authorization === `Basic ${btoa('me:secret')}`
  const forward = ({ url, method, headers }) =>
    request(target + url.replace(/^\/app\/?/, '/'), { method, headers: { ...headers, host: new URL(target).host } })
  const { server: proxy, url } = await standIn(t, (from, to) => {
    if (!allowed(from)) return to.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end()
    if (!from.url.startsWith('/app')) return to.writeHead(404).end()
    from.pipe(forward(from)).on('response', (answer) => answer.pipe(to.writeHead(answer.statusCode, answer.headers)))
  })
  // It is enough that an upgrade arrives.
  proxy.on('upgrade', (from, socket) => {
    const end = () => socket.destroy()
    if (allowed(from)) forward(from).on('response', end).on('upgrade', end).on('error', end).end()
    else end()
  })
  return `${url.replace('127.0.0.1', 'holdfast.test')}/app`
}

test('Connect a phone saves only an address that leads here, and reports only its own code', async (t) => {
  const other = await standIn(t, (_, response) => response.end())
  const [url, elsewhere] = [await startGuard(t, server.url), await startGuard(t, other.url)]
  const page = await openApp(t, server, { ...PHONE, route: '/settings/phone' })
  const saved = async () => (await server.call('GET', '/v1/addresses')).publicUrl
  async function check(address, answer) {
    await page.getByLabel('Address', { exact: true }).fill(address)
    await button(page, 'Check and save').click()
    await shows(page, answer)
  }
  await check(elsewhere, 'asks for a password')
  await page.getByLabel('User name').fill('me')
  await page.getByLabel('Password').fill('wrong')
  await check(elsewhere, 'did not accept')
  await page.getByLabel('Password').fill('secret')
  await check(elsewhere, 'not from this server')
  t.same(await accessibilityFaults(page), [])
  t.equal(await saved(), undefined)
  await check(url, 'asks for a password')
  await check(url, 'which an iPhone does not send')

  const link = `${url}#pair=${await page.locator('.pairing-code').innerText()}`
  await server.newToken('Prometheus')
  await shows(page, 'Prometheus')
  t.equal(await page.getByText('is connected').count(), 0)

  const phone = await newDevice(t, { httpCredentials: LOGIN })
  await phone.goto(url, { waitUntil: 'commit' })
  await phone.getByLabel('Pairing code').fill(link)
  t.equal(phone.url(), `${url}/`, 'the missing slash is added')
  await phone.getByLabel('Name of this device').fill('My phone')
  await button(phone, 'Pair this device').click()
  await shows(page, '“My phone” is connected')

  await button(page, 'Use another address').click()
  await check(server.url, 'works only on this computer')
  t.match((await server.request('PUT', '/v1/public-url', { url: server.url })).body, { code: 'url_only_local' })
  t.equal(await saved(), url)
})

test('in a home-screen app, storage recovers from a failed open and a closed connection, and Export shares', async (t) => {
  const page = await newDevice(t, PHONE)
  await page.addInitScript(() => {
    Object.assign(navigator, { standalone: true, canShare: () => true })
    navigator.share = async ({ files: [file] }) => void (window.shared = `${file.name}\n${await file.text()}`)
    const open = indexedDB.open.bind(indexedDB)
    let failures = 3
    indexedDB.open = (...args) => {
      if (args.length > 1 && failures-- > 0) throw new DOMException('Connection lost', 'UnknownError')
      const opening = open(...args)
      if (args.length > 1) opening.addEventListener('success', () => (window.database = opening.result))
      return opening
    }
  })
  const { id } = await server.createSession({ agent: 'demo' })
  await page.goto(`${server.url}/#pair=${await pairingCode(server)}`)
  await page.locator('.sidebar').waitFor()
  await go(page, `/s/${id}`)
  for (const word of ['opened', 'reopened']) {
    await say(page, `echo ${word}`)
    await reads(page, `You said: echo ${word}`)
    await page.waitForFunction(() => window.database)
    await until(async () => (await stored(page)).includes(`You said: echo ${word}`), 'the device to keep a copy')
    await page.evaluate(() => window.database.close())
  }

  await button(page, 'Session menu').click()
  await button(page, 'Export').click()
  await button(page, /^Markdown/).click()
  await button(page, 'Share or save').click()
  t.match(await until(() => page.evaluate(() => window.shared)), /^[\w-]+\.md\n[^]*You said: echo reopened/)
})
