// Each test goes on from the one before.
import { once } from 'node:events'
import { get } from 'node:http'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { WebSocket } from 'ws'
import { fromLsof } from '#plugins/previews/listening.js'
import { freePort } from '../support/ports.js'
import { needs } from '../support/programs.js'
import { holdfast, startServer } from '../support/server.js'
import { standIn } from '../support/stand-in.js'
import { until } from '../support/wait.js'
import { DEV_SERVER, linkTo, listens, redeem, startDevServer } from './setup.js'

const server = await startServer(t, { flags: { terminal: true } })
const [a, b] = [await server.working(), await server.working()]
const [ofA, ofB, stranger] = await Promise.all(
  [{ session: a, name: 'a' }, { session: b, name: 'b' }, {}].map((whose) => startDevServer(t, { server, ...whose })),
)
const port = await freePort()
const url = `http://127.0.0.1:${port}`

const portsOf = async ({ id }) =>
  (await server.call('GET', `/v1/sessions/${id}/previews`)).previews.map(({ port }) => port)
const post = ({ id }, body) => server.request('POST', `/v1/sessions/${id}/previews`, body)
const open = async (session, { port }, token) => redeem(await linkTo(server, session, { port }, token))
const visit = (path, cookie = '', headers) => fetch(url + path, { redirect: 'manual', headers: { cookie, ...headers } })

async function socket(cookie = '', origin = url) {
  const ws = new WebSocket(url, { origin, headers: { cookie } })
  const [[{ headers }]] = await Promise.all([once(ws, 'upgrade'), once(ws, 'open')])
  return { ws, headers, closed: once(ws, 'close') }
}

t.test("a session lists its own ports, and nobody else's", async (t) => {
  t.same(
    [await portsOf(a), await portsOf(b), await portsOf(await server.createSession())],
    [[ofA.port], [ofB.port], []],
  )
})

t.test('lsof finds the same', needs('lsof'), async (t) => {
  const held = (await fromLsof([ofA.pid])).filter(({ stillHeld }) => stillHeld)
  t.same(
    held.map(({ address, port }) => [address, port]),
    [['127.0.0.1', ofA.port]],
  )
})

t.test('it is off until an address is set, which is checked, used at once and saved', async (t) => {
  t.match((await post(a, { port: ofA.port })).body, { code: 'preview_not_set_up', message: /--preview-url/ })
  const refused = async (body) => (await server.request('PUT', '/v1/preview-url', { port, ...body })).body.code
  t.equal(await refused({ url: server.url }), 'url_is_the_apps')
  t.equal(await refused({ url: `${url}/path` }), 'invalid_url')
  t.equal(await refused({ url, port: stranger.port }), 'preview_port_unavailable')
  t.equal(await refused({ url: (await standIn(t, (_, response) => response.end())).url }), 'url_leads_elsewhere')
  t.notOk(await listens(port))

  await server.call('PUT', '/v1/preview-url', { url, port })
  const cookie = await open(a, ofA)
  const { closed } = await socket(cookie)
  await server.restart()
  await closed
  await until(() => listens(port))
  t.equal((await visit('/', cookie)).status, 401)
  const { findings } = JSON.parse((await holdfast(['doctor', '--json', '--data', server.data])).stdout)
  t.equal(findings.find(({ about }) => about === 'Preview URL').level, 'ok')
})

t.test('without a credential there is nothing, and a link works once', async (t) => {
  const link = await linkTo(server, a, { port: ofA.port })
  const cookie = await redeem(link)
  t.equal((await fetch(link)).status, 401)
  t.equal((await visit('/')).status, 401)
  t.equal((await visit('/', `${cookie}x`)).status, 401)
  t.equal((await visit('/v1/sessions', '', { authorization: `Bearer ${server.token}` })).status, 401)
  await t.rejects(socket(), /401/)
  t.equal((await server.fetch('/v1/sessions', { token: cookie.split('=')[1], headers: { cookie } })).status, 401)
})

t.test('a credential reaches one port, from its own pages', async (t) => {
  for (const other of [ofB.port, stranger.port, server.flags.port, port]) {
    t.equal((await post(a, { port: other })).body.code, 'port_not_open')
  }
  const cookie = await open(a, ofA)
  const host = `127.0.0.1:${ofB.port}`
  const raw = async (path) => (await once(get(url, { path, headers: { cookie, host } }), 'response'))[0]
  t.equal((await json(await raw(`//${host}/x`))).name, 'a')
  t.equal((await raw(`http://${host}/x`)).resume().statusCode, 403)
  t.equal((await visit('/x', cookie, { 'sec-fetch-site': 'same-site' })).status, 403)
  await t.rejects(socket(cookie, server.url), /403/)
})

t.test('the dev server sees a local browser, and neither sees nor sets the credential', async (t) => {
  const cookie = `${await open(a, ofA)}; login=of-the-app`
  const local = `http://localhost:${ofA.port}`
  const { headers } = await (
    await visit('/x', cookie, { origin: url, referer: `${url}/y`, 'x-forwarded-host': 'x' })
  ).json()
  t.has(headers, { host: `localhost:${ofA.port}`, origin: local, referer: `${local}/y` })
  t.same([headers.cookie, headers['x-forwarded-host']], [undefined, undefined])

  const query = new URLSearchParams([
    ['location', `${local}/next?a=1`],
    ['clear-site-data', '"*"'],
    ['x-accel-redirect', '/x'],
    ...['holdfast-preview=1', '=holdfast-preview=1', 'login=mine; Domain=example.com'].map((line) => [
      'set-cookie',
      line,
    ]),
  ])
  const { headers: got } = await visit(`/x?${query}`, cookie)
  t.same(
    ['location', 'clear-site-data', 'x-accel-redirect'].map((name) => got.get(name)),
    [`${url}/next?a=1`, null, null],
  )
  t.match(got.get('set-cookie'), /^holdfast-preview-\w+-login=mine$/)
  t.equal((await (await visit('/x', `${cookie}; ${got.get('set-cookie')}`)).json()).headers.cookie, 'login=mine')

  const upgraded = await socket(cookie)
  upgraded.ws.send('?')
  const seen = JSON.parse((await once(upgraded.ws, 'message'))[0])
  t.same([seen.origin, seen.cookie, upgraded.headers['set-cookie']], [local, undefined, undefined])
  upgraded.ws.close()
})

t.test('a port that passes to another session is out of reach at once, and back when it returns', async (t) => {
  const cookie = await open(a, ofA)
  t.equal((await visit('/', cookie)).status, 200)
  await ofA.stop()
  const usurper = await startDevServer(t, { server, session: b, port: ofA.port })
  t.equal((await visit('/', cookie)).status, 502)
  await t.rejects(socket(cookie), /502/)
  await usurper.stop()
  await startDevServer(t, { server, session: a, name: 'again', port: ofA.port })
  t.match(await (await visit('/', cookie)).text(), 'again')
})

t.test("what the session's shell starts is the session's", needs('tmux'), async (t) => {
  const [session, port] = [await server.createSession(), await freePort()]
  const shell = new WebSocket(`${server.url}/v1/sessions/${session.id}/terminal/socket`, {
    headers: { authorization: `Bearer ${server.token}` },
  })
  await once(shell, 'message')
  shell.send(JSON.stringify({ type: 'terminal_input', text: `'${process.execPath}' '${DEV_SERVER}' shell ${port}\r` }))
  await until(async () => (await portsOf(session)).includes(port), "the shell's port")
  t.match(await (await visit('/', await open(session, { port }))).text(), 'shell')
  t.same(await portsOf(b), [ofB.port])
  shell.terminate()
})

t.test('it ends with the device, and with the session, open sockets and responses included', async (t) => {
  const token = await server.newToken('Phone')
  const [revoked, other] = [await open(b, ofB, token), await open(b, ofB)]
  const unused = await linkTo(server, b, { port: ofB.port }, token)
  const [first, second] = [await socket(revoked), await socket(other)]
  await server.request('DELETE', '/v1/devices/current', undefined, token)
  await first.closed
  t.same([(await visit('/', revoked)).status, (await fetch(unused)).status], [401, 401])
  t.equal(second.ws.readyState, WebSocket.OPEN)

  const cut = t.rejects((await visit('/endless', other)).text())
  await server.call('DELETE', `/v1/sessions/${b.id}`)
  await Promise.all([second.closed, cut])
  t.equal((await visit('/', other)).status, 401)
})
