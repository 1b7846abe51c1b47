// What the user gets when a keeper is old, killed or stopped.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openStorage } from '#plugins/transcript-storage/index.js'
import { isAlive } from '../support/processes.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const MAY_BE_MISSING = /may have done more than is shown/
const prompts = ({ cwd }) =>
  server.puppets
    .filter(({ start }) => start.cwd === cwd)
    .flatMap(({ commands }) => commands.flatMap(({ text }) => text ?? []))

function recordOf({ cwd }) {
  const folder = join(server.data, 'keepers')
  const records = readdirSync(folder).flatMap((name) => (name.endsWith('.json') ? join(folder, name) : []))
  return records.find((file) => readFileSync(file, 'utf8').includes(cwd))
}

/** A keeper reads its agent in order, so by the time that it sees the agent's exit it has all that came before. */
async function finish(agent, text) {
  await agent.text(text)
  await agent.end()
  agent.exit()
  await until(() => !isAlive(agent.keeperPid), 'the keeper to exit')
}

t.test('after an upgrade, the old keeper finishes its turn and is then replaced', async (t) => {
  const { id, session, agent } = await server.working()
  await server.stop()
  const record = recordOf(session)
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record)), build: 'older' }))
  await server.start()

  const client = await server.attach(id)
  await agent.say({ type: 'identified', agentSessionId: 'own' })
  await agent.text('on the old code')
  await client.sees({ text: 'on the old code' })
  t.notOk(agent.gone)
  await agent.end()
  await agent.closed
  await client.send('next')
  const next = await server.puppet(session)
  t.match([await next.take(), next.start], [{ text: 'next' }, { resume: 'own' }])
  t.match(client.events.slice(4), [{ reason: 'done' }, { text: 'next' }, { type: 'turn_start' }])
})

for (const stopping of [false, true]) {
  t.test(`a keeper killed ${stopping ? 'after Stop' : 'in mid-turn'} warns that output may be missing`, async (t) => {
    const { agent, client } = await server.working()
    if (stopping) await client.command({ type: 'interrupt' })
    process.kill(agent.keeperPid, 'SIGKILL')
    await client.status('idle')
    t.match(client.events.slice(3), [
      { code: 'keeper_died', text: MAY_BE_MISSING },
      { reason: stopping ? 'interrupted' : 'error' },
    ])
  })
}

t.test('`holdfast stop` keeps what agents said while no server ran', async (t) => {
  const { id, agent } = await server.working()
  await server.kill()
  await finish(agent, 'The work is done')
  await holdfast(['stop', '--data', server.data])
  await server.start()
  const client = await server.attach(id)
  await client.status('idle')
  t.match(client.events.slice(3), [{ text: 'The work is done' }, { reason: 'done' }])
})

t.test('after a power cut, a message is sent again only if the agent cannot have read it', async (t) => {
  const [read, unread] = [await server.working(), await server.working()]
  for (const { agent, client } of [read, unread]) {
    await agent.end()
    await client.status('idle')
  }
  // A frozen keeper takes no message, and a frozen server never hears that the other has handed its own over.
  const storage = openStorage(server.data, { mayMigrate: false })
  for (const { id, agent, client } of [read, unread]) {
    process.kill(agent.keeperPid, 'SIGSTOP')
    await client.send('once')
    await until(async () => !(await storage.sessions.get(id)).work.turn.prompt.held, 'the checkpoint to be taken')
    // Its ack shows that the server is past the commit that let the message go.
    await client.command({ type: 'resume_queue' })
  }
  storage.close()
  process.kill(server.pid, 'SIGSTOP')
  process.kill(read.agent.keeperPid, 'SIGCONT')
  await read.agent.next('prompt')
  await server.kill()
  for (const { agent, session } of [read, unread]) {
    process.kill(agent.keeperPid, 'SIGKILL')
    await agent.closed
    // A record is not synced.
    writeFileSync(recordOf(session), '')
  }
  await server.start()

  await (await server.puppet(unread.session)).take()
  const client = await server.attach(read.id)
  await client.status('idle')
  t.match(client.events.slice(-2), [{ code: 'agent_lost', text: MAY_BE_MISSING }, { reason: 'interrupted' }])
  for (const { session } of [read, unread]) t.same(prompts(session), ['go', 'once'])
})
