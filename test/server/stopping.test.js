// A Stop or a cancel can overtake the message that it is about, since it does not wait for uploads or for other tabs.
import t from 'tap'
import { startServer } from '../support/server.js'

const server = await startServer(t)
const prompts = (agent) => agent.commands.filter(({ type }) => type === 'prompt').map(({ text }) => text)

t.test('a message that Stop has overtaken is held, through a restart, until the queue is resumed', async (t) => {
  const { id, client, agent } = await server.working()
  await client.command({ type: 'interrupt', seen: 3, holds: ['late'] })
  await agent.next('interrupt')
  await agent.end('interrupted')
  await client.status('idle')
  await server.restart('SIGKILL')

  const again = await server.attach(id)
  await again.send('written before Stop', { id: 'late', delivery: 'steer' })
  t.match(again.events.at(-1), { type: 'message_queued', id: 'late' })
  t.match(again.session, { running: false, queueHeld: true })
  await again.command({ type: 'resume_queue' })
  t.equal((await agent.take()).text, 'written before Stop')
})

t.test("a late Stop ends a turn that a message it names has begun, and spares anyone else's", async (t) => {
  const { client, agent } = await server.working()
  await client.send('theirs', { id: 'theirs' })
  await client.send('mine', { id: 'mine' })
  await agent.end()
  await agent.take()
  await client.command({ type: 'interrupt', seen: 3, holds: ['mine'] })
  t.match(client.session, { running: true, status: 'working', queueHeld: true })

  await client.command({ type: 'interrupt', seen: 3, holds: ['theirs'] })
  t.equal(client.session.status, 'stopping')
  await agent.next('interrupt')
  await agent.end('interrupted')
  await client.status('idle')
  t.same(prompts(agent), ['go', 'theirs'])
})

t.test('a turn that the agent reports as stopped holds the queue, though the log has no Stop', async (t) => {
  const { client, agent } = await server.working()
  await client.send('next')
  await agent.end('interrupted')
  await client.status('idle')
  t.equal(client.session.queueHeld, true)
})

t.test('a Stop does not reach into a turn that the agent starts straight after the stopped one', async (t) => {
  const { client, agent } = await server.working()
  await client.command({ type: 'interrupt' })
  await agent.say({ type: 'turn_end', reason: 'interrupted' }, { type: 'turn_start' })
  await client.sees({ type: 'turn_start', pos: 5 })
  t.equal((await server.session(client.session.id)).status, 'working')
})

t.test('a message that its cancel has overtaken never runs', async (t) => {
  const { client } = await server.working()
  t.match(await client.command({ type: 'cancel', messageId: 'late' }), { code: 'unknown_message' })
  t.match(await client.command({ type: 'cancel', messageId: 'late', unacked: true }), { type: 'ack' })
  t.match(await client.send('too late', { id: 'late' }), { code: 'message_cancelled' })
  const { id } = client.events.find(({ type }) => type === 'user_message')
  t.match(await client.command({ type: 'cancel', messageId: id, unacked: true }), { code: 'already_taken' })
})

t.test('one background task can be stopped, and the tasks go with their agent', async (t) => {
  const { client, agent } = await server.working()
  const tasks = ['a', 'b'].map((id) => ({ id, kind: 'agent', description: `Task\n${id}` }))
  await agent.say({ type: 'background', count: 2, tasks, continuing: true })
  await agent.end()
  await client.status('idle')
  t.match(client.session, { continuing: true, tasks: [{ description: 'Task a' }, { id: 'b' }] })

  await client.command({ type: 'stop_task', taskId: 'gone' })
  await client.command({ type: 'stop_task', taskId: 'b' })
  t.equal((await agent.next('stop_task')).taskId, 'b')
  agent.exit()
  await client.sees({ code: 'background_lost' })
  const { background, tasks: left, continuing } = await server.session(client.session.id)
  t.strictSame([background, left, continuing], [undefined, undefined, undefined])
})
