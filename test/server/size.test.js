import fastify from 'fastify'
import { randomBytes } from 'node:crypto'
import { Readable } from 'node:stream'
import t from 'tap'
import { addCompression } from '#plugins/requests/compression.js'
import { MAX_EVENT_BYTES } from '#schemas/limits.js'
import { descriptors, LINUX, residentMB } from '../support/processes.js'
import { startProxy } from '../support/proxy.js'
import { startServer } from '../support/server.js'
import { openSocket } from '../support/socket.js'
import { until } from '../support/wait.js'

// Every socket here fails the test on a frame over the limit.
const server = await startServer(t)
const wholeOf = async (id, event) =>
  event.full ? server.call('GET', `/v1/sessions/${id}/blobs/${event.full.blob}`) : event
const blocks = (count, size) =>
  Array.from({ length: count }, () => ({ type: 'assistant_text', id: crypto.randomUUID(), text: 'x'.repeat(size) }))

t.test('a 20 MB result, a 1 MB reply and a 5 MB photo all arrive whole, outside the frames', async (t) => {
  const { id, agent, client } = await server.working()
  const [output, text, photo] = ['log line\n'.repeat(2_300_000), '語'.repeat(350_000), randomBytes(5_000_000)]
  const files = [{ mime: 'image/png', base64: photo.toString('base64') }]
  await agent.say({ type: 'tool_result', id: 'call', name: 'Bash', output, files })
  await agent.delta('reply', text)
  await until(() => client.drafts.reply === text, 'the draft')
  await agent.text(text, 'reply')
  const reply = await client.sees({ type: 'assistant_text' })
  const result = await client.sees({ type: 'tool_result' })

  t.ok([reply, result].every((event) => Buffer.byteLength(JSON.stringify(event)) <= MAX_EVENT_BYTES))
  t.ok(output.startsWith(result.output) && result.output.length > 4000)
  t.ok((await wholeOf(id, result)).output === output)
  t.ok((await wholeOf(id, reply)).text === text)
  const headers = { 'content-type': 'image/png' }
  const uploaded = await (
    await server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', headers, body: photo })
  ).json()
  t.same(result.attachments, [uploaded])
  const fetched = await server.fetch(`/v1/sessions/${id}/blobs/${uploaded.blob}`)
  t.equal(fetched.headers.get('content-type'), 'image/png')
  t.ok(photo.equals(Buffer.from(await fetched.arrayBuffer())))
})

t.test('awkward text stays intact and well formed', async (t) => {
  const { id, agent, client } = await server.working()
  const texts = [
    'a\u2028b\u2029c\0d',
    '漢字'.repeat(70_000),
    `x${'😀'.repeat(70_000)}`,
    '😀'.repeat(70_000),
    '\u0001'.repeat(99_000),
  ]
  for (const [n, text] of texts.entries()) {
    await agent.delta(`d${n}`, text)
    await until(() => client.drafts[`d${n}`] === text, `draft ${n}`)
    t.ok((await server.attach(id)).drafts[`d${n}`] === text)
    await agent.text(text, `d${n}`)
    t.ok((await wholeOf(id, await client.sees({ type: 'assistant_text', id: `d${n}` }))).text === text)
  }
  await agent.delta('split', 'half \ud83d')
  await agent.delta('split', '\ude00')
  await until(() => client.drafts.split === 'half 😀', 'the emoji to be whole')
  await agent.text('lone \ud83d, and a plain \\ud83d', 'lone')
  t.equal((await client.sees({ id: 'lone' })).text, 'lone \ufffd, and a plain \\ud83d')
  t.ok(client.flat.every(({ text = '' }) => text.isWellFormed()))
})

t.test('a long replay over a throttled link loads on one connection', async (t) => {
  const { id, agent, client } = await server.working()
  await agent.say(...blocks(300, 10_000))
  await until(() => client.events.length === 303)
  const link = await startProxy(t, server.url)
  link.throttle(3_000_000)
  const slow = await openSocket(`${link.url}/v1/sessions/${id}/socket`, { authorization: `Bearer ${server.token}` })
  await agent.text('meanwhile')
  await slow.sees({ text: 'meanwhile' })
  t.same(slow.events, await server.transcript(id))
  t.same(
    slow.envelopes.map(({ seq, last }) => [seq, last]),
    slow.envelopes.map((_, seq, all) => [seq, seq === all.length - 1]),
  )
})

t.test('a client that stops reading holds up nobody, then catches up by live events', async (t) => {
  const { id, agent, client } = await server.working()
  const stalled = await server.attach(id)
  await agent.delta('kept', 'before ')
  await agent.delta('dropped', 'never mind')
  await stalled.sees({ id: 'dropped' })
  stalled.ws.pause()
  for (let round = 0; round < 10; round++) await agent.say(...blocks(150, 15_000))
  await agent.say({ type: 'draft_dropped', id: 'dropped' })
  await agent.delta('kept', 'and after')
  await agent.ask('card')
  await client.status('waiting')

  stalled.ws.resume()
  await stalled.status('waiting')
  t.equal(stalled.envelopes.length, 1, 'there is no second replay')
  t.ok(JSON.stringify(stalled.events) === JSON.stringify(client.events))
  t.same(stalled.drafts, { kept: 'before and after' })
})

t.test('stalled readers and a hundred reconnects leave memory and descriptors flat', LINUX, async (t) => {
  const { id, agent, client } = await server.working()
  const flood = async (megabytes) => {
    for (let n = 0; n < megabytes; n++) await agent.say(...blocks(70, 15_000))
    const [last] = blocks(1, 1)
    await agent.say(last)
    await client.sees({ id: last.id })
  }
  await flood(10)
  const before = { memory: residentMB(server.pid), descriptors: descriptors(server.pid) }
  const sockets = []
  for (let n = 0; n < 20; n++) sockets.push((await server.socket(`/v1/sessions/${id}/socket`)).ws)
  for (const ws of sockets) ws.pause()
  await flood(20)
  for (let n = 0; n < 100; n++) (await server.attach(id, { tail: 50_000 })).ws.terminate()
  t.ok(residentMB(server.pid) - before.memory < 100, 'buffering for them would take 600 MB')
  for (const ws of sockets) ws.terminate()
  t.ok(await until(() => descriptors(server.pid) <= before.descriptors))
})

t.test('only four stalled answers hold a Brotli compressor, and one that is given up frees it', async (t) => {
  const app = fastify({ forceCloseConnections: true })
  await addCompression(app)
  const endless = () =>
    new Readable({
      read: function () {
        this.push(randomBytes(65_536))
      },
    })
  app.get('/', (_, reply) => reply.type('text/plain').send(endless()))
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  t.teardown(() => app.close())
  const ask = () => fetch(`${url}/?compress=true`, { headers: { 'accept-encoding': 'br, gzip' } })
  const coding = ({ headers }) => headers.get('content-encoding')
  const answers = []
  while (answers.length < 5) answers.push(await ask())
  t.strictSame(answers.map(coding), ['br', 'br', 'br', 'br', 'gzip'])
  await answers[0].body.cancel()
  t.ok(await until(async () => coding(await ask()) === 'br'))
})

t.test('malformed and unknown commands are refused, and the socket stays open', async (t) => {
  const { id } = await server.createSession()
  const client = await server.attach(id)
  for (const frame of ['{', Buffer.from('{}'), '[]', 'null']) client.ws.send(frame)
  t.match(await client.command({ type: 'teleport' }), { code: 'unknown_command' })
  t.same(
    client.frames.slice(1, 5).map(({ code }) => code),
    ['invalid_json', 'invalid_json', 'invalid_command', 'invalid_command'],
  )
  t.match(await client.send(5), { code: 'invalid_command', message: /`text`.*expected string/ })
  t.match(await client.send('a', { delivery: 'post' }), { message: /one of queue, steer/ })
  t.match(await server.command(id, { type: 'teleport', id: 'a' }), { status: 400, body: { code: 'unknown_command' } })
  t.match(await server.command(id, { type: 'send', text: 'a' }), { status: 400, body: { message: /`id`.*is missing/ } })
  t.match(await client.command({ type: 'configure', title: 'Still here', novelty: true }), { type: 'ack' })
})

t.test('a reader who asks gets shortened events whole, unless they are very large or stamped', async (t) => {
  const { id, agent, client } = await server.working()
  const sizes = [...Array.from({ length: 30 }, (_, n) => 17_000 + n * 3000), 140_000]
  await agent.say(...sizes.map((size) => ({ type: 'assistant_text', id: `b${size}`, text: 'x'.repeat(size) })))
  await agent.say({ type: 'tool_call', id: 'looks-short', name: 'Read', input: { full: { bytes: 1 } } })
  await agent.ask('long', { input: { command: 'y'.repeat(20_000) } })
  await client.sees({ type: 'approval_request' })
  await client.command({ type: 'answer', approvalId: 'long', optionId: 'no' })

  const { events } = await server.attach(id, { whole: true })
  t.same(
    events.flatMap((event) => (event.full ? event.id : [])),
    ['b140000', 'long'],
  )
  t.same(
    events.flatMap(({ text, full }) => (text?.[0] === 'x' && !full ? text.length : [])),
    sizes.slice(0, -1),
  )
  t.same(
    events.map(({ pos }) => pos),
    (await server.transcript(id)).map(({ pos }) => pos),
  )
  t.same((await server.attach(id, { whole: true, compress: true })).events, events)
  t.same((await server.call('GET', `/v1/sessions/${id}/transcript?whole=true`)).events, events)
})
