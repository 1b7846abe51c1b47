import compress from '@fastify/compress'
import cors from '@fastify/cors'
import helmet from '@fastify/helmet'
import fastifyStatic from '@fastify/static'
import websocket from '@fastify/websocket'
import Fastify from 'fastify'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { register } from 'prom-client'
import t from 'tap'
import { WebSocket, WebSocketServer } from 'ws'
import holdfast, { createApp, holdfast as named } from '#src/app.js'
import { launchBrowser } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { bareEnv } from '../support/server.js'
import { openSocket } from '../support/socket.js'
import { until } from '../support/wait.js'

const root = fileURLToPath(new URL('../..', import.meta.url))
const JSON_TYPE = { 'content-type': 'application/json' }

async function ask(url, { body, ...options } = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(body), 'response')
  const { date: _, ...headers } = response.headers
  return { status: response.statusCode, headers, body: await text(response) }
}
const post = (url, body, headers) =>
  ask(url, { method: 'POST', headers: { ...JSON_TYPE, ...headers }, body: JSON.stringify(body) })

async function firstMessage(url) {
  const ws = new WebSocket(url)
  const [data] = await once(ws, 'message')
  ws.close()
  return String(data)
}

async function usualPlugins(app) {
  await app.register(cors)
  await app.register(helmet)
  await app.register(compress)
  await app.register(fastifyStatic, { root: join(root, 'docs') })
  await app.register(websocket, { options: { maxPayload: 10 } })
  app.get('/live', { websocket: true }, (ws) => ws.send('theirs'))
}
const plainWs = ({ server }) =>
  new WebSocketServer({ server, path: '/live' }).on('connection', (ws) => ws.send('theirs'))

async function startHost(t, { before, after }, options) {
  const app = Fastify()
  t.teardown(() => app.close())
  app.decorate('storage', 'their storage').decorateRequest('device', 'their device')
  app.addHook('preHandler', async ({ headers }, reply) => {
    reply.header('x-theirs', 'yes')
    if (headers['x-banned']) throw new Error('banned')
  })
  app.setErrorHandler(({ message }, _, reply) => reply.code(418).send({ message }))
  app.setNotFoundHandler((_, reply) => reply.code(404).send('their 404'))
  await before?.(app)
  if (options) await app.register(holdfast, options)
  await after?.(app)
  const schema = { body: { type: 'object', properties: { n: { type: 'integer' } } } }
  app.post('/echo', { schema }, async ({ body, device }) => ({ body, device, storage: app.storage }))
  return { app, url: await app.listen({ host: '127.0.0.1', port: 0 }) }
}

const theirAnswers = (url) =>
  Promise.all([
    post(`${url}/echo`, { n: '1' }, { host: 'their.example', origin: 'https://other.example' }),
    post(`${url}/echo`, { n: 'x' }),
    post(`${url}/agentsmith`, {}),
    ask(`${url}/v1/sessions`),
  ])

const HOSTS = {
  'no plugins': {},
  'its own plugins before': { before: usualPlugins },
  'its own plugins after': { after: usualPlugins },
  'a plain ws server': { before: plainWs },
}
for (const [name, host] of Object.entries(HOSTS))
  t.test(`mounted in a server with ${name}`, async (t) => {
    const options = { prefix: '/agents', data: tempFolder(), env: bareEnv() }
    const { app, url } = await startHost(t, host, options)
    const base = `${url}/agents`
    t.same(await theirAnswers(url), await theirAnswers((await startHost(t, host)).url), 'its routes are as without')
    if (host.before ?? host.after) t.equal(await firstMessage(`${url}/live`), 'theirs')
    else t.match(await post(`${url}/echo`, { n: 2 }, { connection: 'upgrade', upgrade: 'h2c' }), { body: /"n":2/ })

    const [start, code] = (await app.holdfast.pairingLink()).split('#pair=')
    t.equal(start, `${base}/`)
    const { token } = JSON.parse((await post(`${base}/v1/pair`, { code, name: 'Phone' })).body)
    const headers = { authorization: `Bearer ${token}` }
    t.match(await ask(base), { status: 302, headers: { location: '/agents/' } })
    for (const path of ['/', '/docs', '/openapi.yaml', '/metrics'])
      t.equal((await ask(base + path, { headers })).status, 200, path)
    t.same(register.getMetricsAsArray(), [])
    t.match(await ask(`${base}/v1/sessions`), { status: 401 })
    t.match(await ask(`${base}/nothing`, { headers }), { body: /"not_found"/ })
    t.match(await ask(`${base}/`, { headers: { host: 'their.example' } }), { body: /host_not_allowed/ })
    const preflight = { origin: 'https://other.example', 'access-control-request-method': 'GET' }
    t.match(await ask(`${base}/v1/sessions`, { method: 'OPTIONS', headers: preflight }), { body: /origin_not_allowed/ })
    t.match(await post(`${base}/v1/public-url/check`, { url: base }, headers), { body: '{"verified":true}' })

    const { id } = JSON.parse((await post(`${base}/v1/sessions`, { agent: 'demo', cwd: tempFolder() }, headers)).body)
    const socketUrl = `${base}/v1/sessions/${id}/socket`
    await t.rejects(openSocket(socketUrl, {}), { code: 'unauthorized' })
    await t.rejects(openSocket(socketUrl, { ...headers, 'x-banned': 'yes' }), { message: /banned/ })
    const { ws, envelopes } = await openSocket(socketUrl, {
      authorization: `Bearer ${await app.holdfast.createToken('Script')}`,
    })
    await until(() => envelopes.at(-1)?.last, 'the replay')
    ws.send(JSON.stringify({ type: 'configure', id: 'c', title: 'Renamed' }))
    await until(async () => (await ask(`${base}/v1/sessions/${id}`, { headers })).body.includes('Renamed'), 'the title')

    const [[closeCode]] = await Promise.all([once(ws, 'close'), app.close()])
    t.equal(closeCode, 1001)
    await t.resolves((await createApp(options)).close(), 'the data folder is free again')
  })

t.test('in a browser, the link pairs the app, whose sockets and /docs work under the prefix', async (t) => {
  const browser = await launchBrowser()
  t.teardown(() => browser.close())
  const { app, url } = await startHost(t, { before: usualPlugins }, { data: tempFolder(), env: bareEnv() })
  const page = await browser.newPage()
  const link = await app.holdfast.pairingLink()
  const [socket] = await Promise.all([page.waitForEvent('websocket'), page.goto(link)])
  t.match(socket.url(), '/holdfast/v1/socket')
  const headers = { authorization: `Bearer ${await app.holdfast.createToken('Script')}` }
  await post(`${url}/holdfast/v1/sessions`, { agent: 'demo', cwd: tempFolder() }, headers)
  await page.locator('a[href^="#/s/"]').waitFor()
  await page.goto(`${url}/holdfast/docs`)
  await page.getByText('List sessions').waitFor()
  await page.close()
})

t.test('it has both exports, and does not take a whole server', async (t) => {
  t.equal(named, holdfast)
  await t.rejects(
    Fastify().register(holdfast, { prefix: '/', data: tempFolder(), env: bareEnv() }).ready(),
    /needs a prefix/,
  )
})

t.test("the manual's example prints a link that pairs", async (t) => {
  const [, example] = readFileSync(join(root, 'docs/self-hosting.md'), 'utf8').match(/^```js\n(.*?)^```/ms)
  const cwd = tempFolder()
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(root, join(cwd, 'node_modules/holdfast'))
  symlinkSync(join(root, 'node_modules/fastify'), join(cwd, 'node_modules/fastify'))
  const env = { ...bareEnv(), PORT: '0' }
  const child = spawn(process.execPath, ['--input-type=module', '-e', example], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  t.teardown(() => child.kill() && once(child, 'close'))
  const [base, code] = String(await once(child.stdout, 'data'))
    .trim()
    .split('#pair=')
  t.equal((await post(`${base}v1/pair`, { code, name: 'Phone' })).status, 201)
  t.equal((await ask(new URL('/', base))).body, 'My own page')
})
