import t from 'tap'
import { isAlive } from '../support/processes.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const texts = async (id) => (await server.transcript(id)).flatMap(({ text }) => text ?? [])
const prompts = (agent) => agent.commands.filter(({ type }) => type === 'prompt').map(({ text }) => text)

t.test(
  'through kill -9 the turn runs on: events once, drafts back, the card answerable, the queue whole',
  async (t) => {
    const { id, agent, client } = await server.working()
    const long = 'q'.repeat(50_000)
    const ack = await client.send(long, { id: 'queued' })
    await agent.text('before')
    await agent.delta('draft', 'One, ')
    await agent.ask('card')
    await client.status('waiting')
    await server.kill()
    await agent.delta('draft', 'two')
    await agent.text('during')
    await server.start()

    const again = await server.attach(id)
    await until(() => again.drafts.draft === 'One, two', 'the draft to come back')
    t.same(await again.send(long, { id: 'queued' }), ack, 'a repeat gets the same ack')
    t.match(await again.command({ type: 'answer', approvalId: 'card', optionId: 'yes' }), { type: 'ack' })
    await agent.next('answer')
    await agent.text('One, two, three', 'draft')
    await agent.end()
    await agent.take()
    t.same(
      (await texts(id)).filter((text) => !text.startsWith('q')),
      ['go', 'before', 'during', 'One, two, three'],
    )
    t.ok(JSON.stringify(prompts(agent)) === JSON.stringify(['go', long]))
    const [queued, taken] = (await server.transcript(id)).filter((event) => event.id === 'queued')
    t.ok(queued.by && taken.by === queued.by, 'it still names its sender')
  },
)

t.test('a message that was acknowledged just before the kill reaches the agent once', async (t) => {
  const session = await server.createSession()
  const client = await server.attach(session.id)
  client.ws.on('message', (frame) => frame.includes('"ack"') && server.child.kill('SIGKILL'))
  await client.send('only once')
  await server.exited
  await server.start()
  const agent = await server.puppet(session)
  await agent.take()
  await agent.end()
  await (await server.attach(session.id)).sees({ type: 'turn_end', reason: 'done' })
  t.same(server.puppets.filter(({ start }) => start.cwd === session.cwd).flatMap(prompts), ['only once'])
})

t.test('a turn whose agent is gone after a restart ends as interrupted, with its card cancelled', async (t) => {
  const { id, agent, client } = await server.working()
  await agent.ask('card')
  await client.status('waiting')
  await server.kill()
  process.kill(agent.keeperPid, 'SIGKILL')
  await until(() => !isAlive(agent.childPid), 'the tool to end with no server')
  await server.start()
  await until(async () => (await server.session(id)).status === 'idle', 'it to end with no client')
  t.match((await server.transcript(id)).slice(3), [
    { id: 'card', stamp: { outcome: 'cancelled' } },
    { type: 'approval_resolved' },
    { type: 'notice', code: 'agent_lost' },
    { type: 'turn_end', reason: 'interrupted' },
  ])
})

t.test('a graceful shutdown releases idle agents, names the busy ones, and tells clients to come back', async (t) => {
  const [busy, idle] = [await server.working(), await server.working()]
  await idle.agent.end()
  await idle.client.status('idle')
  await server.stop()
  t.equal(server.child.exitCode, 0)
  t.equal(await busy.client.closed, 1001)
  t.match(server.output, new RegExp(`Still running[^]*${busy.id}[^]*holdfast stop`))
  t.notMatch(server.output, idle.id)
  t.same([isAlive(busy.agent.keeperPid), isAlive(idle.agent.keeperPid)], [true, false])
  await busy.agent.end()
  await server.start()
  t.ok(await (await server.attach(busy.id)).sees({ type: 'turn_end', reason: 'done' }))
})

for (const running of [true, false]) {
  t.test(`\`holdfast stop\` ends everything, ${running ? 'with' : 'without'} a server`, async (t) => {
    const { id, agent } = await server.working()
    if (!running) await server.kill()
    t.match(await holdfast(['stop', '--data', server.data]), { code: 0, stdout: running ? 'Stopped' : 'No server' })
    await server.exited
    t.notOk(isAlive(agent.keeperPid) || isAlive(agent.childPid))
    await server.start()
    t.ok(await (await server.attach(id)).sees({ type: 'turn_end', reason: 'interrupted' }))
  })
}

t.test('only the local command line can stop the server', async (t) => {
  t.match(await server.request('POST', '/v1/shutdown'), { status: 403, body: { code: 'local_only' } })
})
