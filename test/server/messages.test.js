import t from 'tap'
import { MAX_QUEUED_MESSAGES } from '#schemas/limits.js'
import { CONTROLS } from '../support/puppet.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const outline = async (id) => (await server.transcript(id)).map(({ type, text }) => (text ? `${type} ${text}` : type))
const prompts = (agent) => agent.commands.filter(({ type }) => type === 'prompt').map(({ text }) => text)

t.test('a message to an idle session is logged before its ack, and starts a turn', async (t) => {
  const session = await server.createSession()
  const client = await server.attach(session.id)
  t.same(await client.send('Hello\nthere', { id: 'm1' }), { type: 'ack', id: 'm1', eventPos: 2 })
  t.match(client.events[1], { pos: 2, type: 'user_message', id: 'm1' })
  t.match(client.session, { running: true, status: 'starting', title: 'Hello there' })

  const agent = await server.puppet(session)
  await agent.take()
  await agent.text('Hi')
  await agent.end()
  await client.status('idle')
  t.same(client.events, await server.transcript(session.id))
  t.same(await outline(session.id), [
    'session_init',
    'user_message Hello\nthere',
    'turn_start',
    'assistant_text Hi',
    'turn_end',
  ])
  t.match(client.session, { running: false, preview: 'Hi', head: 5 })
})

t.test("the order is the server's, whatever a client says of time and place", async (t) => {
  const { id, client } = await server.working()
  const before = Date.now()
  await client.send('first', { ts: before + 5 * 3_600_000, pos: 99 })
  await client.send('second', { ts: before - 5 * 3_600_000, pos: 1 })
  const [first, second] = (await server.transcript(id)).slice(-2)
  t.match(
    [first, second],
    [
      { text: 'first', pos: 4 },
      { text: 'second', pos: 5 },
    ],
  )
  t.ok(before <= first.ts && first.ts <= second.ts && second.ts <= Date.now())
})

t.test(
  'a repeated command takes effect once, over either way in; the same text with a new id runs again',
  async (t) => {
    const { id, client, agent } = await server.working()
    const command = { type: 'send', id: 'same', text: 'again' }
    const [bySocket, byHttp] = await Promise.all([client.command(command), server.command(id, command)])
    t.same(byHttp, { status: 200, body: bySocket })
    await client.send('again')
    for (let turn = 0; turn < 2; turn++) {
      await agent.end()
      await agent.take()
    }
    await agent.end()
    await client.status('idle')
    t.same(await client.command(command), bySocket)
    t.same(prompts(agent), ['go', 'again', 'again'])
  },
)

t.test('queued messages outlive their sender, can be cancelled elsewhere, and run in order', async (t) => {
  const { id, client, agent } = await server.working()
  for (const name of ['one', 'two', 'three']) await client.send(name, { id: name })
  client.ws.terminate()

  const other = await server.attach(id)
  t.equal(other.events.filter(({ type }) => type === 'message_queued').length, 3)
  t.match(await other.command({ type: 'cancel', messageId: 'two' }), { type: 'ack' })
  t.match(await other.command({ type: 'cancel', messageId: 'nobody' }), { code: 'unknown_message' })
  await agent.end()
  await agent.take()
  t.match(await other.command({ type: 'cancel', messageId: 'one' }), { code: 'already_taken' })
  await agent.end()
  await agent.take()
  t.same(prompts(agent), ['go', 'one', 'three'])
  t.ok(
    other.frames.every(({ session }) => session?.running !== false),
    'it never looks idle in between',
  )
})

t.test('a steer is logged where the agent takes it', async (t) => {
  const { id, client, agent } = await server.working()
  await agent.say({ type: 'tool_call', id: 'call', name: 'Bash', input: {} })
  await client.sees({ type: 'tool_call' })
  await client.send('left', { delivery: 'steer' })
  const { messageId } = await agent.next('prompt')
  await agent.say({ type: 'tool_result', id: 'call', name: 'Bash', output: '' }, { type: 'taken', messageId })
  await client.sees({ type: 'user_message', steer: true })
  t.same((await outline(id)).slice(3), ['tool_call', 'message_queued left', 'tool_result', 'user_message left'])
})

t.test('a steer that meets the end of the turn starts the next one, once', async (t) => {
  const { id, client, agent } = await server.working()
  await client.send('queued')
  await client.send('late', { delivery: 'steer' })
  const { messageId } = await agent.next('prompt')
  await agent.end()
  await client.sees({ type: 'turn_end' })
  await agent.say({ type: 'taken', messageId })
  await agent.end()
  await agent.take()
  const expected = ['turn_end', 'user_message late', 'turn_start', 'turn_end', 'user_message queued', 'turn_start']
  t.same((await outline(id)).slice(5), expected)
  t.same(prompts(agent), ['go', 'late', 'queued'])
})

t.test('a steer can be cancelled while the agent can still give it back', async (t) => {
  const { client, agent } = await server.working()
  await client.send('oops', { id: 'oops', delivery: 'steer' })
  const cancelling = client.command({ type: 'cancel', messageId: 'oops' })
  await agent.say({ type: 'returned', messageId: (await agent.next('withdraw')).messageId })
  t.match(await cancelling, { type: 'ack' })
  t.match(client.events.at(-1), { type: 'message_cancelled', id: 'oops' })
})

t.test('a steer waits for the end of the turn if the agent cannot be steered', async (t) => {
  const { client, agent } = await server.working()
  await agent.say({ type: 'controls', controls: { ...CONTROLS, steer: false } })
  await agent.text('noted')
  await client.sees({ text: 'noted' })
  await client.send('later', { delivery: 'steer' })
  await agent.end()
  await agent.take()
  t.notOk((await client.sees({ type: 'user_message', text: 'later' })).steer)
})

t.test('Stop holds the queue; a message sent meanwhile runs alone', async (t) => {
  const { client, agent } = await server.working()
  await client.send('held')
  await agent.delta('draft', 'Half a thou')
  await client.sees({ type: 'text_delta' })
  await client.command({ type: 'interrupt' })
  t.match(client.session, { status: 'stopping', queueHeld: true })
  await agent.next('interrupt')
  await agent.end('interrupted')
  await client.status('idle')
  t.match(client.events.slice(-2), [{ text: 'Half a thou', partial: true }, { reason: 'interrupted' }])

  await client.send('alone')
  await agent.take()
  await agent.end()
  await client.status('idle')
  t.same(prompts(agent), ['go', 'alone'])
  await client.command({ type: 'resume_queue' })
  t.equal((await agent.take()).text, 'held')
  t.equal(client.session.queueHeld, false)
})

t.test('a late Stop spares a turn that began after it was pressed', async (t) => {
  const { client, agent } = await server.working()
  const { eventPos: seen } = await client.send('next')
  await agent.end()
  await agent.take()
  t.match(await client.command({ type: 'interrupt', seen }), { type: 'ack' })
  t.equal(client.session.status, 'working')
})

t.test('a full queue refuses a message, and does not remember it', async (t) => {
  const { id, client } = await server.working()
  await Promise.all(Array.from({ length: MAX_QUEUED_MESSAGES }, (_, n) => client.send('wait', { id: `m${n}` })))
  const extra = { type: 'send', id: 'extra', text: 'one more' }
  t.match(await server.command(id, extra), { status: 429, body: { code: 'queue_full' } })
  await client.command({ type: 'cancel', messageId: 'm0' })
  t.match(await server.command(id, extra), { status: 200 })
})

t.test('the agent gets the whole of a long message and its files, though the log shortens it', async (t) => {
  const { id, client, agent } = await server.working()
  const upload = await server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', body: 'notes' })
  const { blob } = await upload.json()
  const text = '長い😀'.repeat(100_000)
  await server.command(id, { type: 'send', id: 'long', text, attachments: [{ blob, name: 'notes.txt' }] })
  await agent.end()
  const prompt = await agent.take()
  t.ok(prompt.text === text)
  t.match(prompt.attachments, [{ name: 'notes.txt', mime: 'text/plain', path: new RegExp(blob) }])
  t.match(await client.sees({ type: 'user_message', id: 'long' }), { full: Object, attachments: [{ blob, bytes: 5 }] })
  t.match(await client.send('x', { attachments: [{ blob: 'missing' }] }), { code: 'unknown_blob' })
  t.match(await client.send(' \n'), { code: 'empty_message' })
})

t.test('an event that the agent says twice is logged once', async (t) => {
  const { id, client, agent } = await server.working()
  const event = { type: 'assistant_text', id: 'a', text: 'once', key: 'row-1' }
  await agent.say(event, event)
  await client.sees({ text: 'once' })
  await agent.say(event, { type: 'a_type_from_the_future' })
  await agent.end()
  await client.status('idle')
  t.same((await outline(id)).slice(3), ['assistant_text once', 'turn_end'])
})

t.test('configure renames, archives and switches mode, and the list follows', async (t) => {
  const { id, client, agent } = await server.working()
  const list = await server.socket('/v1/socket')
  t.match(await client.command({ type: 'configure', mode: 'wild' }), { code: 'unknown_mode', message: /default, plan/ })
  await client.command({ type: 'configure', title: 'New\u0000 name', mode: 'plan', archived: true })
  t.match(await agent.next('configure'), { mode: 'plan' })
  t.match(client.events.at(-1), { type: 'notice', code: 'mode_changed' })
  t.match(await until(() => list.session), { id, title: 'New name', mode: 'plan' })
  t.match((await server.call('GET', '/v1/sessions?archived=true')).sessions, [{ id }])
  t.notOk((await server.call('GET', '/v1/sessions')).sessions.some((session) => session.id === id))
})
