import { once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { json, text } from 'node:stream/consumers'

const RENAME = { type: 'configure', id: 'rename', title: 'Renamed' }
const padded = (body, bytes) => JSON.stringify(body).padEnd(bytes)
const inSession = async (server, path) => path.replace(':id', (await server.createSession()).id)

const body = (route, content, status) => async (t, limit, server) => {
  const path = await inSession(server, route)
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' }
  t.equal((await server.fetch(path, { method: 'POST', headers, body: padded(content, limit) })).status, status)

  const posting = request(server.url + path, { method: 'POST', headers: { ...headers, 'content-length': limit + 1 } })
  posting.on('error', () => {}).flushHeaders()
  const [response] = await once(posting, 'response')
  const refusal = { statusCode: 413, code: 'too_large', message: ` ${limit} bytes` }
  t.match(await json(response), refusal, 'the refusal comes before any of the body is sent')
  posting.destroy()
}

export const REQUESTS = {
  async 'A socket frame'(t, limit, server) {
    const client = await server.attach((await server.createSession()).id)
    client.ws.send(padded(RENAME, limit))
    await client.sees({ type: 'ack' })
    client.ws.send(padded(RENAME, limit + 1))
    t.equal(await client.closed, 1009)
  },
  'A command over HTTP': body('/v1/sessions/:id/commands', RENAME, 200),
  'An upload': body('/v1/sessions/:id/blobs', {}, 201),
  'A request to pair': body('/v1/pair', { code: 'wrong', name: 'Phone' }, 403),
  'Any other body': body('/v1/presence', { page: 'a' }, 204),
  async 'A URL with its headers'(t, limit, { url }) {
    const { host, hostname, port } = new URL(url)
    function ask(bytes) {
      const socket = connect(port, hostname)
      socket.write(`${`GET /healthz HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\nX: `.padEnd(bytes, 'x')}\r\n\r\n`)
      return text(socket)
    }
    t.match(await ask(limit), /^HTTP\/1.1 200/)
    // Node does not count the punctuation.
    t.match(await ask(limit + 32), /^HTTP\/1.1 431/)
  },
}

const x = (length) => 'x'.repeat(length)
const post = (path, fields) => ['POST', path, fields]
const get = (path, query) => ['GET', `${path}?${new URLSearchParams(query)}`]
const command = (fields) => post('/v1/sessions/:id/commands', { ...RENAME, ...fields })
const attach = (attachments) => command({ type: 'send', text: '', attachments })
const create = (fields) => post('/v1/sessions', { agent: 'demo', cwd: '/', ...fields })

/** Takes requests of a size, each with its field's name. At the limit one can still fail, but not for that field. */
const fields = (requestsOf) => async (t, limit, server) => {
  const { id } = await server.createSession()
  for (const size of [limit, limit + 1]) {
    for (const [field, [method, path, content]] of requestsOf(size)) {
      const answer = await server.request(method, path.replace(':id', id), content)
      const refused = answer.status === 400 && answer.body.message.startsWith(`\`${field}\` in `)
      t.equal(refused, size > limit, `${field} at ${size}: ${answer.status}`)
      t.ok(answer.status < 500)
    }
  }
}

export const FIELDS = {
  "A command's id": fields((n) => [['id', command({ id: x(n) })]]),
  "A title, mode, model or agent's name": fields((n) => [
    ...['title', 'mode', 'model'].map((name) => [name, command({ id: name, [name]: x(n) })]),
    ...['agent', 'mode', 'model'].map((name) => [name, create({ [name]: x(n) })]),
  ]),
  'Attachments of a message': fields((n) => [['attachments', attach(Array(n).fill({ blob: 'a' }))]]),
  "An attachment's name": fields((n) => [['attachments/0/name', attach([{ blob: 'a', name: x(n) }])]]),
  'A path': fields((n) => [
    ['cwd', create({ cwd: `/${x(n - 1)}` })],
    ['folder', get('/v1/sessions', { folder: x(n) })],
    ['path', get('/v1/folders', { path: `/${x(n - 1)}` })],
    ['path', get('/v1/sessions/:id/file', { path: x(n) })],
  ]),
  'A URL in a body': fields((n) => [
    ['origin', post('/v1/pairing-codes', { origin: x(n) })],
    ['url', ['PUT', '/v1/public-url', { url: x(n) }]],
    ['endpoint', ['PUT', '/v1/push/subscription', { endpoint: x(n), keys: { p256dh: '', auth: '' } }]],
  ]),
  "A device's name": fields((n) => [['name', post('/v1/pair', { code: 'wrong', name: x(n) })]]),
  'A search': fields((n) => [['q', get('/v1/search', { q: x(n) })]]),
  "A search's wait for the index": fields((wait) => [['wait', get('/v1/search', { q: 'any', wait })]]),
  'One report of presence': fields((forMs) => [['forMs', post('/v1/presence', { page: 'a', forMs })]]),
  'A page of sessions, prompts, imports or results': fields((limit) =>
    ['sessions', 'sessions/:id/outline', 'imports', 'search'].map((list) => [
      'limit',
      get(`/v1/${list}`, { q: 'any', limit }),
    ]),
  ),
  'A page of a transcript': fields((bytes) => [['bytes', get('/v1/sessions/:id/transcript', { bytes })]]),
  'A report of costs': fields((days) => [['days', get('/v1/costs', { days })]]),
}
