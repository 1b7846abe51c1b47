// Messages for later, edits of queued ones, what the list is told of a session, and costs.
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const HOUR = 3_600_000
const server = await startServer(t)
const said = async (id) =>
  (await server.transcript(id)).flatMap(({ type, text }) => (type === 'user_message' ? text : []))
const cli = (...args) => holdfast([...args, '--data', server.data], { env: { ...server.env, TZ: 'Asia/Kolkata' } })

t.test('a message for later holds no agent, blocks no other, and goes once after the server was down', async (t) => {
  const { id } = await server.createSession({ agent: 'demo' })
  const at = Date.now() + HOUR
  await server.command(id, { type: 'send', id: 'far', text: 'far', at })
  t.match(await server.session(id), { status: 'idle', queueHeld: false, nextSendAt: at, scheduled: [2] })
  t.match(await (await server.fetch('/metrics')).text(), /^holdfast_agents 0$/m)
  await server.command(id, { type: 'send', id: 'now', text: 'echo now', at: 1 })
  await until(async () => (await server.session(id)).outcome === 'done')

  const soon = { type: 'send', id: 'soon', text: 'echo soon', at: Date.now() + 1000 }
  await server.command(id, soon)
  await holdfast(['stop', '--data', server.data])
  await server.exited
  await until(() => Date.now() > soon.at)
  await server.start()
  await until(async () => (await said(id)).length === 2)
  await server.command(id, soon)
  await server.restart('SIGKILL')
  t.same(await said(id), ['echo now', 'echo soon'])
  t.match(await server.session(id), { nextSendAt: at })
})

t.test('Stop, archiving and a rewind pause it, and Resume gives it back its time', async (t) => {
  const { id, client, agent } = await server.working()
  const at = Date.now() + HOUR
  await client.send('later', { at })
  await agent.end()
  await client.status('idle')
  const pausing = [
    { type: 'interrupt' },
    { type: 'configure', archived: true },
    { type: 'rewind', to: 2, files: false },
  ]
  for (const command of pausing) {
    t.match(await client.command(command), { type: 'ack' })
    t.has(await server.session(id), { queueHeld: true, nextSendAt: undefined }, command.type)
    await client.command({ type: 'resume_queue' })
    t.has(await server.session(id), { queueHeld: false, running: false, nextSendAt: at })
  }
  t.equal((await server.session(id)).outcome, undefined, 'an abandoned turn is no outcome')
})

t.test('an edit keeps its place, and is refused once the agent has the message', async (t) => {
  const { id, client, agent } = await server.working()
  await client.send('first', { id: 'a' })
  await client.send('second', { id: 'b' })
  await client.send('first, edited', { id: 'a2', replaces: 'a' })
  t.match(await client.send('from another device', { replaces: 'a' }), { code: 'not_queued' })
  t.match(await client.send(' ', { replaces: 'b' }), { code: 'empty_message' })
  await agent.end()
  await agent.take()
  t.match(await client.send('too late', { replaces: 'a2' }), { code: 'already_taken' })

  await client.send('steer', { id: 's', delivery: 'steer' })
  await agent.next('prompt')
  const edit = client.send('steer, edited', { replaces: 's', delivery: 'steer' })
  await agent.say({ type: 'returned', messageId: (await agent.next('withdraw')).messageId })
  t.match(await edit, { type: 'ack' })
  await agent.take()
  await agent.end()
  await agent.take()
  t.same(await said(id), ['go', 'first, edited', 'steer, edited', 'second'])
})

t.test('send --at reads local times, and its wait follows an edit', async (t) => {
  const { id } = await server.createSession({ agent: 'demo' })
  t.match(await cli('send', id, 'x', '--at', '2999-02-30T09:00'), { code: 1, stderr: /such as 15:00/ })
  t.match(await cli('send', id, 'x', '--at', '2001-01-01T09:00'), { code: 1, stderr: /has passed/ })
  const waiting = cli('send', id, 'hello', '--at', '2999-01-01T09:00', '--wait', '--json')
  const queued = await until(async () => (await server.transcript(id))[1])
  t.equal(queued.sendAt, Date.parse('2999-01-01T03:30Z'))
  await server.command(id, { type: 'send', id: 'edit', text: 'echo now', replaces: queued.id, at: Date.now() + 300 })
  t.match(JSON.parse((await waiting).stdout), { outcome: 'done' })
  t.same(await said(id), ['echo now'])
})

t.test('a session has its outcome, progress and reading mark', async (t) => {
  const { id, client, agent } = await server.working()
  const call = (name, input, output) => [
    { type: 'tool_call', id: output, name, input },
    { type: 'tool_result', id: output, name, output },
  ]
  await agent.say(
    ...call('TaskCreate', { subject: 'a' }, 'Task #1 created'),
    ...call('TaskCreate', { subject: 'b' }, 'Task #2 created'),
    ...call('TaskUpdate', { taskId: '2', status: 'completed' }, 'Updated'),
  )
  await until(() => client.session.todos?.done)
  t.match(client.session, { todos: { done: 1, total: 2 }, turnStartedAt: Number })
  await agent.end('error')
  await client.status('idle')
  const { head, updatedAt } = await server.session(id)
  await client.command({ type: 'configure', read: head + 50, pinned: true })
  await client.command({ type: 'configure', read: 1 })
  const expected = { outcome: 'error', outcomePos: head, read: head, head, updatedAt, pinned: true }
  t.has(await server.session(id), { ...expected, turnStartedAt: undefined })
})

t.test('costs are summed by day and repository, name who gave none, and go with their session', async (t) => {
  const repository = tempFolder()
  const rows = async (query = '') =>
    (await server.call('GET', `/v1/costs${query}`)).costs.filter((row) => row.repository === repository)
  const { id, agent } = await server.working({ cwd: repository })
  await agent.say({ type: 'usage', costUsd: 0.25 }, { type: 'usage', costUsd: 0.5 })
  await agent.end()
  await until(async () => (await rows()).at(-1)?.costUsd > 0.25, 'both costs')
  await server.createSession({ agent: 'puppet', cwd: repository, text: 'free?' })
  const silent = await until(() => server.puppets.findLast((each) => each !== agent && each.start.cwd === repository))
  await silent.take()
  await silent.end()
  await until(async () => (await rows())[0]?.unreported.length)
  t.match((await rows()).at(-1), { costUsd: 0.75 })
  const [east, west] = await Promise.all(
    ['Pacific/Kiritimati', 'Pacific/Pago_Pago'].map((zone) => rows(`?timeZone=${zone}`)),
  )
  t.ok(east[0].day > west[0].day, 'a day is that of the zone')
  t.match(await server.request('GET', '/v1/costs?timeZone=Mars'), { status: 400 })
  t.match((await cli('costs')).stdout, /\$0\.75/)
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.has(await rows(), [{ costUsd: undefined, unreported: ['puppet'] }])
})
