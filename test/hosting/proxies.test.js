import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import t from 'tap'
import WebSocket from 'ws'
import { composer, go, needsBrowser, newDevice, pairingCode, reads, say, shareBrowser } from '../support/browser.js'
import { needs } from '../support/programs.js'
import { bareEnv, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { certificate, LOGIN, startShippedProxy } from './proxies.js'
import './resolve-test-names.js'

const PROXIES = { nginx: needs('nginx', 'nginx-light'), caddy: needs('caddy') }
const NGINX_IDLE_TIMEOUT_MS = 60_000
const [needsTls, ready] = [needs('openssl'), (options) => ({ ...needsTls, ...needsBrowser, ...options })]
shareBrowser(t)

const trusting = () => ({
  NODE_EXTRA_CA_CERTS: certificate().cert,
  NODE_OPTIONS: `--import=${new URL('resolve-test-names.js', import.meta.url).href}`,
})
const serverBehindTls = (t, flags) => startServer(t, { env: trusting(), flags })

/** Opened first and checked last, so that the minute passes while the other tests run. */
const idle = []
t.test('sockets are opened through each proxy', ready({ ...PROXIES.nginx, ...PROXIES.caddy }), async (opening) => {
  for (const program of Object.keys(PROXIES)) {
    const server = await serverBehindTls(t)
    const url = await startShippedProxy(t, program, server)
    await server.call('PUT', '/v1/public-url', { url })
    const headers = { authorization: `Bearer ${server.token}` }
    const socket = new WebSocket(`${url}/v1/socket`, { headers, ca: readFileSync(certificate().cert) })
    await opening.resolves(once(socket, 'open'))
    const link = { program, socket, opened: Date.now(), heard: 0 }
    socket.on('message', () => (link.heard = Date.now())).on('error', () => {})
    idle.push(link)
  }
})

async function chatThrough(t, server, url, options) {
  const page = await newDevice(t, { ignoreHTTPSErrors: true, ...options })
  const { id } = await server.createSession({ agent: 'demo' })
  await page.goto(`${url}#pair=${await pairingCode(server)}`)
  await page.locator('.sidebar').waitFor()
  await go(page, `/s/${id}`)
  await say(page, 'echo through the proxy')
  await until(async () => (await server.transcript(id)).at(-1).type === 'turn_end')
  const { text } = (await server.transcript(id)).findLast(({ type }) => type === 'assistant_text')
  await page.reload()
  await reads(page, text.slice(-17))
  return { page, id }
}

for (const [program, needed] of Object.entries(PROXIES)) {
  t.test(
    `behind ${program}, the error names the flag; with it, chat and a large upload work`,
    ready(needed),
    async (t) => {
      const server = await serverBehindTls(t, { logLevel: 'info', trustProxy: '127.0.0.1' })
      const url = await startShippedProxy(t, program, server)
      const stranger = await newDevice(t, { ignoreHTTPSErrors: true })
      const refused = await stranger.goto(url)
      t.match([refused.status(), await refused.text()], [403, '--public-url'])

      await server.stop()
      await server.start({ publicUrl: url })
      const { page, id } = await chatThrough(t, server, `${url}/`)
      const buffer = randomBytes(20e6)
      await page
        .locator('input[type=file]')
        .first()
        .setInputFiles({ name: 'large.bin', mimeType: 'application/x-test', buffer })
      await page.getByText('large.bin').waitFor()
      await say(page, 'echo the file')
      const { attachments } = await until(async () => (await server.transcript(id)).find((event) => event.attachments))
      const stored = await server.fetch(`/v1/sessions/${id}/blobs/${attachments[0].blob}`)
      t.ok(buffer.equals(Buffer.from(await stored.arrayBuffer())), 'the upload is whole')

      const { stdout } = await holdfast(['doctor', '--json', '--data', server.data], { env: bareEnv() })
      t.match(
        JSON.parse(stdout).findings.find(({ about }) => about === 'Public URL'),
        { level: 'ok', text: 'sockets included' },
      )
    },
  )

  t.test(
    `behind ${program}, under a sub-path and a password, the page, socket, links and manifest load`,
    ready(needed),
    async (t) => {
      const server = await serverBehindTls(t)
      const url = await startShippedProxy(t, program, server, { path: '/x/y', password: true })
      t.same(await server.call('POST', '/v1/public-url/check', { url }), { verified: false })
      const set = async (login) => (await server.request('PUT', '/v1/public-url', { url, login })).body
      t.match(await set('user:wrong'), { code: 'url_refuses_login' })
      t.match(await set(), { publicUrl: url, verified: false })
      t.same(
        await server.call('POST', '/v1/public-url/check', { url, login: `${LOGIN.username}:${LOGIN.password}` }),
        { verified: true },
        'sockets need no password, which Safari would not send',
      )
      const { page } = await chatThrough(t, server, url, { httpCredentials: LOGIN })
      t.ok(await composer(page).isVisible())
      const { errors, data } = await (await page.context().newCDPSession(page)).send('Page.getAppManifest')
      t.match([errors.length, JSON.parse(data)], [0, { name: 'Holdfast' }])
    },
  )
}

t.test('a proxy that rewrites Host works, and one that drops upgrades is named', ready(PROXIES.nginx), async (t) => {
  const server = await serverBehindTls(t)
  const deaf = await startShippedProxy(t, 'nginx', server, { without: 'proxy_set_header Upgrade $http_upgrade;' })
  t.match((await server.request('PUT', '/v1/public-url', { url: deaf })).body, { code: 'url_blocks_sockets' })

  const url = await startShippedProxy(t, 'nginx', server, { without: 'proxy_set_header Host $http_host;' })
  await server.call('PUT', '/v1/public-url', { url })
  await t.resolves(chatThrough(t, server, `${url}/`))
})

t.test(
  "an idle socket outlasts a proxy's one-minute timeout",
  ready({ ...PROXIES.nginx, ...PROXIES.caddy }),
  async (t) => {
    for (const link of idle) {
      const outlasted = () => link.heard > link.opened + NGINX_IDLE_TIMEOUT_MS + 500
      await until(() => outlasted() || link.socket.readyState !== WebSocket.OPEN, 'a ping after the minute', 120_000)
      t.equal(link.socket.readyState, WebSocket.OPEN, link.program)
      link.socket.terminate()
    }
  },
)
