import { rmSync } from 'node:fs'
import t from 'tap'
import { isAlive } from '../support/processes.js'
import { CONTROLS } from '../support/puppet.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const gone = ({ keeperPid, childPid }) => until(() => !isAlive(keeperPid) && !isAlive(childPid), 'its processes to end')
const types = (events) => events.map(({ type }) => type)
const server = await startServer(t, { env: { HOLDFAST_MAX_AGENTS: '50', OWN_VARIABLE: 'kept' } })
t.jobs = 4

t.test('an agent that ignores Stop is ended, with its tools, by the deadline', async (t) => {
  const { agent, client } = await server.working()
  await client.command({ type: 'interrupt' })
  t.equal(client.session.status, 'stopping')
  await client.status('idle')
  t.match(client.events.at(-1), { type: 'turn_end', reason: 'interrupted' })
  t.notOk(isAlive(agent.keeperPid) || isAlive(agent.childPid))
  t.match(await client.send('and now?'), { type: 'ack' })
})

t.test('Stop ends the turn of an agent that is still starting, which never gets the message', async (t) => {
  const slow = await startServer(t, { onPuppet() {} })
  const session = await slow.createSession()
  const client = await slow.attach(session.id)
  await client.send('never mind')
  const agent = await slow.puppet(session)
  await client.command({ type: 'interrupt' })
  await client.status('idle')
  t.match(client.events.at(-1), { reason: 'interrupted' })
  await agent.say({ type: 'ready', controls: CONTROLS })
  await client.send('this one')
  t.equal((await agent.take()).text, 'this one')
})

t.test("an agent gets the server's environment, less Holdfast's own settings", async (t) => {
  const { agent } = await server.working()
  t.equal(agent.env.OWN_VARIABLE, 'kept')
  t.same(
    Object.keys(agent.env).filter((name) => name.startsWith('HOLDFAST_')),
    [],
  )
})

t.test('an agent that dies ends its turn with the cause, keeps its half sentence, and holds the queue', async (t) => {
  const { session, agent, client } = await server.working()
  await client.send('later')
  await agent.say({ type: 'identified', agentSessionId: 'first' })
  await agent.delta('draft', 'I was say')
  agent.exit()
  await client.status('idle')
  t.match(client.events.slice(-3), [
    { text: 'I was say', partial: true },
    { level: 'error', text: 'The puppet is gone.' },
    { reason: 'error' },
  ])
  t.equal(client.session.queueHeld, true)
  await client.command({ type: 'resume_queue' })
  const next = await server.puppet(session)
  t.match([next.start.resume, (await next.take()).text], ['first', 'later'])
})

t.test('a keeper that is killed ends its turn as an error, and leaves no tool running', async (t) => {
  const { agent, client } = await server.working()
  process.kill(agent.keeperPid, 'SIGKILL')
  await client.status('idle')
  t.match(client.events.slice(-2), [{ code: 'keeper_died' }, { reason: 'error' }])
  t.notOk(isAlive(agent.childPid))
})

t.test('an agent that exits while idle says nothing, and the next message starts another', async (t) => {
  const { id, session, agent, client } = await server.working()
  await agent.end()
  await client.status('idle')
  agent.exit()
  await agent.closed
  await client.send('again')
  t.equal((await (await server.puppet(session)).take()).text, 'again')
  t.same(types(await server.transcript(id)).slice(3), ['turn_end', 'user_message', 'turn_start'])
})

t.test('a message that a dying agent gives back goes to the next one', async (t) => {
  const { session, agent, client } = await server.working()
  await agent.end()
  await client.status('idle')
  await client.send('twice offered')
  const { messageId } = await agent.next('prompt')
  await agent.say({ type: 'returned', messageId }, { type: 'exited', code: 'crash', text: 'It crashed.' })
  await agent.closed
  t.equal((await (await server.puppet(session)).take()).text, 'twice offered')
})

t.test('a folder that has gone is named on screen, and the message stays in the transcript', async (t) => {
  const { id, cwd } = await server.createSession()
  rmSync(cwd, { recursive: true })
  const client = await server.attach(id)
  await client.send('hello')
  await client.sees({ type: 'turn_end', reason: 'error' })
  t.match(client.events.slice(1), [
    { text: 'hello' },
    { type: 'turn_start' },
    { level: 'error', text: cwd },
    { type: 'turn_end' },
  ])
  t.match(await server.request('POST', '/v1/sessions', { agent: 'demo', cwd }), {
    status: 400,
    body: { code: 'folder_not_found', message: cwd },
  })
  t.match(await server.request('POST', '/v1/sessions', { agent: 'hal', cwd }), {
    body: { code: 'unknown_agent', message: 'demo' },
  })
})

t.test(
  'idle sessions give up their processes and keep their history; background work does not count as idle',
  async (t) => {
    const server = await startServer(t, { flags: { idleSeconds: 0.2, maxAgents: 50 } })
    const [busy, watched, ...idle] = await Promise.all(Array.from({ length: 22 }, () => server.working()))
    await busy.agent.say({ type: 'background', count: 1 })
    for (const { id, agent, client } of [busy, watched, ...idle]) {
      await agent.say({ type: 'identified', agentSessionId: `own-${id}` })
      await agent.end()
      await client.status('idle')
      if (id !== watched.id) client.ws.close()
    }
    await Promise.all(idle.map(({ agent }) => gone(agent)))
    t.same([busy.agent.gone, watched.agent.gone], [false, false])

    await busy.agent.say({ type: 'turn_start' }, { type: 'assistant_text', id: 'own', text: 'The task is done' })
    t.match(await until(async () => (await server.transcript(busy.id)).slice(5)[0]), { text: 'The task is done' })
    const [{ id, session, client }] = idle
    const again = await server.attach(id)
    t.same(again.events, client.events)
    await again.send('wake up')
    t.equal((await server.puppet(session)).start.resume, `own-${id}`)
  },
)

t.test('past the cap on agents, the one that has been idle longest goes, and never a busy one', async (t) => {
  const server = await startServer(t, { flags: { maxAgents: 3 } })
  const [busy, older, newer] = [await server.working(), await server.working(), await server.working()]
  for (const { agent, client } of [older, newer]) {
    await agent.end()
    const { ts } = await client.sees({ type: 'turn_end' })
    await until(() => Date.now() > ts)
  }
  await server.working()
  await gone(older.agent)
  t.same([busy.agent.gone, newer.agent.gone], [false, false])
})

t.test('deleting a session ends its agent, closes its sockets for good, and tells the list', async (t) => {
  const { id, agent, client } = await server.working()
  const list = await server.socket('/v1/socket')
  t.equal((await server.request('DELETE', `/v1/sessions/${id}`)).status, 204)
  t.equal(await client.closed, 4404)
  t.notOk(isAlive(agent.keeperPid) || isAlive(agent.childPid))
  await list.sees({ type: 'session_deleted', id })
  t.match(await server.request('GET', `/v1/sessions/${id}`), { status: 404, body: { code: 'session_not_found' } })
  await t.rejects(server.attach(id), { status: 404 })
})

t.test("the list's socket begins with the sessions that wait, for a client that asks", async (t) => {
  const [asking, busy] = [await server.working(), await server.working()]
  await asking.agent.ask('card')
  await asking.client.status('waiting')
  const [plain, eager] = [await server.socket('/v1/socket'), await server.socket('/v1/socket?waiting=true')]
  await eager.sees({ type: 'session_state' })
  await server.call('DELETE', `/v1/sessions/${busy.id}`)
  const told = async (list) => {
    await list.sees({ type: 'session_deleted' })
    return list.frames.some(({ session }) => session?.id === asking.id)
  }
  t.strictSame([await told(plain), await told(eager)], [false, true])
})
