// Whatever arrives as a frame or a cursor, the server answers in the protocol's terms and goes on.
import fc from 'fast-check'
import { once } from 'node:events'
import t from 'tap'
import { WebSocket } from 'ws'
import { connect, envelope, event, init, startPeer, viewWhen } from '../client/support.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t, { flags: { ringEvents: 20 } })
const holds = (t, numRuns, ...property) => t.resolves(fc.assert(fc.asyncProperty(...property), { seed: 1, numRuns }))

const { id, agent, client } = await server.working()
for (let block = 0; block < 40; block++) await agent.text(`Block ${block}`)
await agent.end()
await client.status('idle')
const log = await server.transcript(id)

const awkward = fc.constantFrom('', '\0', '\ud800', '__proto__', 'constructor', 'x'.repeat(129), '"\\\n', '../..')
const text = fc.oneof(fc.string({ unit: 'binary' }), awkward)
const anything = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }))
const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 8 }, anything)
const command = fc.record(
  {
    type: mostly(fc.constantFrom('send', 'cancel', 'answer', 'interrupt', 'resume_queue', 'configure')),
    id: mostly(fc.uuid()),
    text: mostly(text),
    delivery: mostly(fc.constantFrom('queue', 'steer')),
    attachments: mostly(fc.array(fc.record({ blob: text }), { maxLength: 1 })),
    messageId: mostly(text),
    approvalId: mostly(fc.oneof(fc.constant('card'), text)),
    optionId: mostly(fc.oneof(fc.constant('yes'), text)),
    answers: mostly(fc.dictionary(text, text, { maxKeys: 2 })),
    seen: mostly(fc.oneof(fc.nat(9), fc.double())),
    mode: mostly(fc.constant('plan')),
    title: mostly(text),
  },
  { requiredKeys: ['type', 'id'] },
)
const json = command.map((value) => JSON.stringify(value))
const spliced = fc.tuple(json, fc.nat(), fc.nat(5), fc.string()).map(([whole, at, length, insert]) => {
  return whole.slice(0, at % whole.length) + insert + whole.slice((at % whole.length) + length)
})
const deep = fc.constant(`{"type":"send","id":"deep","text":"x","extra":${'['.repeat(50_000)}${']'.repeat(50_000)}}`)
const frame = fc.oneof({ arbitrary: json, weight: 6 }, spliced, fc.json(), text, fc.uint8Array(), deep)

t.test('any frame gets one ack or one refusal, and a refusal leaves the log as it was', async (t) => {
  const { id, agent, client } = await server.working()
  await agent.ask('card')
  await client.status('waiting')
  const outcomes = new Set()
  await holds(t, 600, frame, async (data) => {
    const from = client.frames.length
    const replies = () => client.frames.slice(from).filter(({ type }) => type === 'ack' || type === 'error')
    client.ws.send(data)
    while (replies().length === 0) await once(client.ws, 'message')
    const [reply, second] = replies()
    outcomes.add(reply.code ?? reply.type)
    // An earlier Stop can end the turn at any time, and a `turn_end` has no id either.
    const logged = client.frames.slice(from).some(({ pos, id }) => pos && id !== undefined && id === reply.id)
    return !second && reply.code !== 'internal_error' && !(reply.type === 'error' && logged)
  })
  for (const outcome of ['ack', 'invalid_json', 'invalid_command', 'unknown_command', 'unknown_message']) {
    t.ok(outcomes.has(outcome), `some got ${outcome}`)
  }
  const stored = await server.transcript(id)
  await until(() => client.events.length >= stored.length)
  const bare = (events) => events.slice(0, stored.length).map((event) => ({ ...event, stamp: undefined }))
  t.same(bare(client.events), bare(stored))
})

t.test('bytes that are no WebSocket frame end only their own connection', async (t) => {
  await holds(t, 60, fc.uint8Array({ minLength: 1, maxLength: 200 }), async (bytes) => {
    const url = `${server.url.replace('http', 'ws')}/v1/sessions/${id}/socket?tail=0`
    const ws = new WebSocket(url, { headers: { authorization: `Bearer ${server.token}` } })
    const [[{ socket }]] = await Promise.all([once(ws, 'upgrade'), once(ws, 'open')])
    socket.end(bytes)
    await once(ws, 'close')
  })
  t.same((await server.attach(id)).events.at(-1), log.at(-1))
  t.equal(client.ws.readyState, client.ws.OPEN)
})

t.test('the client library passes over whatever is no frame that it knows, on one connection', async (t) => {
  const peer = await startPeer(t)
  const chat = connect(t, peer).open('session')
  const { socket, say } = await peer.socket(0)
  say(envelope([init]))
  for (const junk of fc.sample(fc.oneof(spliced, json, fc.json(), text, fc.uint8Array()), { seed: 1, numRuns: 500 })) {
    socket.send(junk)
  }
  const next = event(2, 'turn_start')
  say(next)
  t.same((await viewWhen(chat, ({ head }) => head === 2)).events, [init, next])
  t.equal(peer.sockets.length, 1)
})

const number = fc.oneof(
  { arbitrary: fc.integer({ min: -1, max: log.length + 2 }), weight: 6 },
  fc.constantFrom(2 ** 31, 2 ** 32, 2 ** 32 + 1, 10 ** 15 - 1, 2 ** 53, '9'.repeat(400), '1e3', '0x1', '01', '1.5'),
  text,
)
const nearMiss = fc.tuple(fc.constantFrom(...log), fc.constantFrom(0, 0, 0, 1, -1, 2 ** 32), fc.constantFrom(0, 0, 1))
const cursor = fc.oneof(
  { arbitrary: nearMiss.map(([{ pos, ts }, moved, later]) => `${pos + moved}-${ts + later}`), weight: 4 },
  fc.tuple(number, number).map((parts) => parts.join('-')),
  text,
)
const some = (fields) => fc.record(fields, { requiredKeys: [] })
const isRefusal = ({ status, code }) => status === 400 && code === 'invalid_request'
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b)

t.test('any cursor is refused, or resumes from that very event, or gets a fresh replay', async (t) => {
  const outcomes = new Set()
  await holds(t, 200, some({ after: cursor, tail: number }), async (query) => {
    const reader = await server.attach(id, query).catch((error) => error)
    if (reader instanceof Error) return outcomes.add('refused') && isRefusal(reader)
    reader.ws.terminate()
    const [{ resumed, oldest, truncated }] = reader.envelopes
    outcomes.add(resumed ? 'resumed' : 'fresh')
    if (!resumed) {
      const expected = log.filter(({ pos }) => pos === 1 || pos >= oldest)
      return same(reader.events, expected) && truncated === expected.length < log.length
    }
    const [pos, ts] = query.after.split('-').map(Number)
    return log[pos - 1].ts === ts && same(reader.events, log.slice(pos))
  })
  t.same(outcomes, new Set(['refused', 'resumed', 'fresh']))
})

t.test('any page is refused, or is the unbroken run next to its position', async (t) => {
  const place = fc.oneof(some({ before: number, bytes: number }), some({ after: number, bytes: number }))
  await holds(t, 300, place, async (query) => {
    const { status, body } = await server.request('GET', `/v1/sessions/${id}/transcript?${new URLSearchParams(query)}`)
    if (status !== 200) return isRefusal({ status, ...body })
    const { events, more = false } = body
    const all = log.filter(({ pos }) => pos > Number(query.after ?? 0) && pos < Number(query.before ?? Infinity))
    const expected = 'after' in query ? all.slice(0, events.length || 1) : all.slice(-(events.length || 1))
    return same(events, expected) && more === events.length < all.length
  })
})

t.test('any cursor into the list is refused, or gives known sessions', async (t) => {
  const { sessions } = await server.call('GET', '/v1/sessions')
  const parts = fc.tuple(fc.nat(2), fc.oneof(number, fc.constant(sessions[0].updatedAt)), number)
  await holds(
    t,
    150,
    fc.oneof(
      parts.map((each) => each.join('-')),
      text,
    ),
    async (cursor) => {
      const { status, body } = await server.request('GET', `/v1/sessions?${new URLSearchParams({ cursor })}`)
      if (status !== 200) return isRefusal({ status, ...body })
      return body.sessions.every((session) => sessions.some((known) => known.id === session.id))
    },
  )
})
