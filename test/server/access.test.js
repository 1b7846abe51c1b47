import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { SUBPROTOCOL, TOKEN_HEADER, TOKEN_SUBPROTOCOL_PREFIX } from '#schemas/transport.js'
import { createApp } from '#src/app.js'
import { tempFolder } from '../support/folders.js'
import { entriesIn, filesWith } from '../support/live-files.js'
import { descriptors, LINUX } from '../support/processes.js'
import { startProxy } from '../support/proxy.js'
import { bareEnv, startServer } from '../support/server.js'
import { openSocket } from '../support/socket.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const session = await server.createSession()
const bearer = (token) => ({ authorization: `Bearer ${token}` })
const newCode = async () => (await server.call('POST', '/v1/pairing-codes')).code
const pair = (code, name = 'Phone') => server.request('POST', '/v1/pair', { code, name }, 'none')

/** Unlike `fetch`, it can set any header. */
async function ask(url, headers, method = 'GET') {
  const [response] = await once(request(url, { method, headers }).end(), 'response')
  const body = await text(response)
  return { status: response.statusCode, headers: response.headers, ...(body.startsWith('{') && JSON.parse(body)) }
}

async function everyRoute() {
  const routes = []
  const note = ({ method, url, config, wsHandler }) =>
    routes.push({ method: [method].flat()[0], url, open: config?.open, socket: !!wsHandler })
  const app = await createApp({ data: tempFolder(), env: bareEnv(), prepare: (app) => app.addHook('onRoute', note) })
  await app.ready()
  await app.close()
  return routes.filter(({ method }) => method !== 'HEAD' && method !== 'OPTIONS')
}

t.test('every route and socket refuses no token, a revoked one, a foreign Origin and an unlisted Host', async (t) => {
  const revoked = await server.newToken('Lost')
  await server.request('DELETE', '/v1/devices/current', undefined, revoked)
  const routes = await everyRoute()
  t.same(
    routes.filter(({ open, url }) => open && /^\/(v1|metrics)/.test(url)).map(({ url }) => url),
    ['/v1/pair'],
  )

  const valid = bearer(server.token)
  const wrong = []
  for (const { method, url, open, socket } of routes) {
    const path = server.url + url.replace(':id', session.id).replace(/:\w+|\*/, 'x')
    const cases = [
      [{ ...valid, origin: 'https://evil.example' }, 'origin_not_allowed'],
      [{ ...valid, origin: 'http://127.0.0.1:1' }, 'origin_not_allowed'],
      [{ ...valid, origin: 'null' }, 'origin_not_allowed'],
      [{ ...valid, host: 'evil.example' }, 'host_not_allowed'],
      ...(open
        ? []
        : [{}, bearer(revoked), { cookie: `token=${server.token}` }].map((headers) => [headers, 'unauthorized'])),
    ]
    for (const [headers, expected] of cases) {
      const answers = [await ask(path, headers, method)]
      if (socket) answers.push(await openSocket(path, headers).catch((error) => error))
      if (answers.some(({ code }) => code !== expected)) wrong.push({ method, url, headers })
    }
  }
  t.ok(routes.length > 15)
  t.same(wrong, [])
  t.same([server.puppets, (await server.session(session.id)).head], [[], 1])
})

t.test("a browser's token travels in our own header or a subprotocol, beside a proxy's password", async (t) => {
  const basic = { authorization: 'Basic dXNlcjpwYXNz', origin: server.url }
  t.equal((await ask(`${server.url}/v1/sessions`, { ...basic, [TOKEN_HEADER]: server.token })).status, 200)
  const { ws } = await openSocket(`${server.url}/v1/socket`, basic, [
    SUBPROTOCOL,
    TOKEN_SUBPROTOCOL_PREFIX + server.token,
  ])
  t.equal(ws.protocol, SUBPROTOCOL)
  t.equal((await ask(`${server.url}/v1/sessions?token=${server.token}`)).status, 401)
})

t.test('a new token is announced everywhere, and revoking it closes its sockets for good', async (t) => {
  const watcher = await server.attach(session.id)
  const token = await server.newToken('From the command line')
  const { device } = await until(() => watcher.frames.find((frame) => frame.device?.name === 'From the command line'))
  const sockets = [await server.attach(session.id, {}, token), await server.socket('/v1/socket', token)]
  t.equal((await server.request('DELETE', `/v1/devices/${device.id}`)).status, 204)
  t.same(await Promise.all(sockets.map(({ closed }) => closed)), [4401, 4401])
  t.equal(watcher.ws.readyState, watcher.ws.OPEN)
})

t.test('a code pairs once, however it is typed', async (t) => {
  const code = await newCode()
  const answers = await Promise.all([pair(` ${code.toLowerCase().replace('-', ' ')}`), pair(code)])
  t.same(
    answers.map(({ status }) => status).sort((a, b) => a - b),
    [201, 403],
  )
  const { token, device } = answers.find(({ status }) => status === 201).body
  t.match((await server.request('GET', '/v1/devices', undefined, token)).body, { current: device.id })
})

t.test('the data folder is private and holds no token, and the log holds no code', async (t) => {
  await server.working()
  await server.fetch(`/v1/sessions/${session.id}/blobs`, { method: 'POST', body: 'secret' })
  const exposed = entriesIn(server.data).filter(({ stats }) => stats.mode & 0o077 && !stats.isSocket())
  t.same(
    exposed.map(({ path }) => path),
    [],
  )
  t.same(filesWith(server.data, server.token), [])
  t.notMatch(server.output, /pair=|hf_/)
})

t.test('a blob that a browser could run is only ever a download', async (t) => {
  for (const type of ['image/svg+xml', 'text/html; charset=utf-8']) {
    const upload = { method: 'POST', headers: { 'content-type': type }, body: '<script>alert(1)</script>' }
    const { blob } = await (await server.fetch(`/v1/sessions/${session.id}/blobs`, upload)).json()
    t.match((await ask(`${server.url}/v1/sessions/${session.id}/blobs/${blob}`, bearer(server.token))).headers, {
      'content-type': 'application/octet-stream',
      'content-disposition': 'attachment',
      'content-security-policy': 'sandbox',
      'x-content-type-options': 'nosniff',
    })
    const other = await server.createSession()
    t.equal((await server.request('GET', `/v1/sessions/${other.id}/blobs/${blob}`)).status, 404)
  }
  t.equal((await server.request('GET', `/v1/sessions/${session.id}/blobs/..%2F..%2Fholdfast.db`)).status, 404)
})

t.test('200 refused upgrades leave no descriptor behind', LINUX, async (t) => {
  const before = descriptors(server.pid)
  const upgrade = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': btoa('0123456789abcdef'),
  }
  for (let n = 0; n < 200; n++) {
    const headers = [upgrade, { ...upgrade, origin: 'https://evil.example' }, { ...upgrade, ...bearer(server.token) }][
      n % 3
    ]
    // The client leaves its end open.
    await once(
      request(`${server.url}/v1/sessions/none/socket`, { headers })
        .on('error', () => {})
        .end(),
      'response',
    )
  }
  t.ok(await until(() => descriptors(server.pid) <= before))
})

t.test('--public-url adds its Host, Origin and sub-path; without it the error names the flag', async (t) => {
  const front = { host: 'box.example:8443', origin: 'https://box.example:8443' }
  t.match(await ask(`${server.url}/healthz`, front), { status: 403, message: '--public-url' })
  t.match(await ask(`${server.url}/healthz`, { origin: front.origin }), { status: 403, message: '--public-url' })

  const proxied = await startServer(t, { flags: { publicUrl: 'https://box.example:8443/x/y/' } })
  for (const prefix of ['', '/x/y']) {
    for (const headers of [front, { origin: front.origin }, {}]) {
      const all = { ...headers, ...bearer(proxied.token) }
      t.equal((await ask(`${proxied.url}${prefix}/v1/sessions`, all)).status, 200)
      t.ok(await openSocket(`${proxied.url}${prefix}/v1/socket`, all))
    }
  }
  t.equal((await ask(`${proxied.url}/x/y`, front)).headers.location, '/x/y/')
  t.equal((await ask(`${proxied.url}/healthz`, { ...front, origin: 'https://box.example' })).status, 403)
  t.match(await proxied.call('POST', '/v1/pairing-codes'), { phoneLink: /^https:\/\/box\.example:8443\/x\/y\/#pair=/ })
  t.notOk((await server.call('POST', '/v1/pairing-codes')).phoneLink, 'loopback is no use to a phone')
})

t.test('a public URL is saved only if it leads to this server', async (t) => {
  const [own, other] = await Promise.all([startServer(t), startServer(t)])
  const set = async (url) => (await own.request('PUT', '/v1/public-url', { url })).body
  const link = await startProxy(t, own.url)
  t.match(await set('box.example'), { code: 'invalid_url' })
  t.match(await set(other.url), { code: 'url_leads_elsewhere' })
  link.refuse()
  t.match(await set(link.url), { code: 'url_unreachable' })
  link.restore()
  t.match(await set(`${link.url}/sub/`), { publicUrl: `${link.url}/sub` })
  await own.restart()
  t.match(await own.call('GET', '/sub/v1/addresses'), { publicUrl: `${link.url}/sub`, lanOpen: false })
})

t.test("another server's app gets in only with a device that was paired for its origin", async (t) => {
  const origin = 'https://laptop.example'
  const pairFrom = (origin, code) =>
    fetch(`${server.url}/v1/pair`, {
      method: 'POST',
      headers: { origin, 'content-type': 'application/json' },
      body: JSON.stringify({ code, name: 'App' }),
    })
  const list = (token, from = origin) => ask(`${server.url}/v1/sessions`, { origin: from, [TOKEN_HEADER]: token })
  const preflight = () => ask(`${server.url}/v1/sessions`, { origin }, 'OPTIONS')
  t.equal((await preflight()).status, 403)

  const { code } = await server.call('POST', '/v1/pairing-codes', { origin: `${origin}/holdfast/` })
  await server.call('POST', '/v1/pairing-codes', { origin: 'https://other.example' })
  t.match(await preflight(), { status: 204, headers: { 'access-control-allow-origin': origin } })
  t.equal((await pairFrom(origin, await newCode())).status, 403, 'a plain code is not for it')
  t.equal((await pairFrom('https://other.example', code)).status, 403, 'nor is its code for another app')
  const { token } = await (await pairFrom(origin, code)).json()

  t.match(await list(token), { status: 200, headers: { 'access-control-allow-origin': origin } })
  t.ok(await openSocket(`${server.url}/v1/socket`, { origin, ...bearer(token) }))
  t.match([await list(server.token), await list(token, 'https://other.example')], [{ status: 403 }, { status: 403 }])
  await server.request('DELETE', '/v1/devices/current', undefined, token)
  t.match(await list(token), { status: 401, headers: { 'access-control-allow-origin': origin } }, 'it can read why')
})
