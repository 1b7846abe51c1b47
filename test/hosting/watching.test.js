import { PassThrough } from 'node:stream'
import Fastify from 'fastify'
import t from 'tap'
import { loggerTo } from '#plugins/requests/logging.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t, { flags: { logLevel: 'debug' } })
const logOf = ({ output }) => output.match(/^{.*}$/gm).map((line) => JSON.parse(line))

t.test('/metrics needs a token, and follows the sessions', async (t) => {
  t.equal((await server.fetch('/metrics', { token: 'wrong' })).status, 401)
  const { agent, client } = await server.working()
  await agent.ask('a')
  await client.status('waiting')
  for (let scrape = 0; scrape < 2; scrape++) {
    const response = await server.fetch('/metrics')
    t.match(response.headers.get('content-type'), 'text/plain; version=0.0.4')
    const lines = (await response.text()).split('\n')
    const wanted = ['sockets 1', 'agents 1', 'sessions_waiting 1', 'events_total 4', 'refused_total 1']
    t.same(
      wanted.filter((line) => !lines.includes(`holdfast_${line}`)),
      [],
    )
    t.ok(lines.some((line) => line.startsWith('process_resident_memory_bytes')))
  }
})

t.test('the fullest log is JSON with no token, code or conversation text', async (t) => {
  const { id, agent, client } = await server.working()
  const { code } = await server.call('POST', '/v1/pairing-codes')
  const { token } = await server.call('POST', '/v1/pair', { code, name: 'Phone' })
  await client.send('PRIVATE prompt')
  await agent.text('PRIVATE reply')
  await server.command(id, { type: 'PRIVATE', id: 'x' })
  await server.fetch(`/v1/sessions/${id}/commands`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: 'PRIVATE',
  })
  await server.fetch('/PRIVATE', { token })
  await server.request('GET', '/v1/search?q=PRIVATE', undefined, token)
  await until(() => logOf(server).some(({ route, status }) => route === '/v1/search' && status === 200))
  await server.restart()
  for (const secret of ['PRIVATE', code, token, server.token])
    t.notOk(server.output.includes(secret), secret.slice(0, 7))
})

t.test("an error is logged without its fields or a parser's quotation", async (t) => {
  const stream = new PassThrough()
  const { log } = Fastify({ logger: loggerTo(stream, 'warn') })
  log.error(
    await Promise.resolve('PRIVATE\n    at text')
      .then(JSON.parse)
      .catch((error) => error),
  )
  log.warn(
    Object.assign(new Error('It failed', { cause: new Error('Because') }), { code: 'EIO', stdout: 'PRIVATE' }),
    'Oh',
  )
  const output = stream.read().toString()
  t.notMatch(output, 'PRIVATE')
  t.match(logOf({ output }), [
    { err: { type: 'SyntaxError', stack: /^at / } },
    { msg: 'Oh', err: { message: 'It failed', code: 'EIO', cause: { message: 'Because' } } },
  ])
})

t.test('forwarded headers count only from a trusted proxy, and never let a request in', async (t) => {
  const forwarded = { 'x-forwarded-for': '203.0.113.9', 'x-forwarded-host': 'box.example' }
  for (const [trustProxy, ip] of [
    [undefined, '127.0.0.1'],
    ['192.0.2.1', '127.0.0.1'],
    ['127.0.0.1', '203.0.113.9'],
  ]) {
    await server.stop()
    server.output = ''
    await server.start({ trustProxy })
    const origin = 'http://box.example'
    t.equal((await server.fetch('/v1/devices', { headers: { ...forwarded, origin } })).status, 403)
    t.match(await until(() => logOf(server).find(({ route }) => route === '/v1/devices')), { ip })
  }
})
