// The limit on one piece of an agent's output, with a server and keepers that have a small heap.
import { appendFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { MAX_AGENT_LINE_BYTES } from '#schemas/limits.js'
import { isAlive } from '../support/processes.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const start = (t) => startServer(t, { env: { NODE_OPTIONS: '--max-old-space-size=256' } })
const result = (output) => ({ type: 'tool_result', id: 'call', name: 'Bash', output })
const TOO_LARGE = { type: 'notice', level: 'error', code: 'output_too_large', text: /32 MB/ }

t.test('results at the limit are kept whole, though several wait for one server', async (t) => {
  const server = await start(t)
  const sessions = [await server.working(), await server.working(), await server.working()]
  await server.kill()
  // One wide character doubles what a string takes in the heap.
  const output = '語'.padEnd(MAX_AGENT_LINE_BYTES - 100, 'x')
  for (const { agent } of sessions) await agent.say(result(output), { type: 'turn_end', reason: 'done' })
  await server.start()
  for (const { id } of sessions) {
    const client = await server.attach(id)
    await client.status('idle')
    t.match(client.events.slice(3), [{ type: 'tool_result' }, { reason: 'done' }])
    t.ok(client.events[3].full.bytes > output.length)
  }
})

t.test('a larger one ends the turn with the cause, and the session goes on', async (t) => {
  const server = await start(t)
  const { session, agent, client } = await server.working()
  await agent.say(result('x'.repeat(MAX_AGENT_LINE_BYTES + 2048)))
  await client.status('idle')
  t.match(client.events.slice(3), [TOO_LARGE, { reason: 'error' }])
  await client.send('again')
  t.match(await (await server.puppet(session)).take(), { text: 'again' })
})

t.test('so does one in the journal of a keeper from before the limit', async (t) => {
  const server = await start(t)
  const { id, agent, client: before } = await server.working()
  await agent.text('Said before it')
  await before.sees({ text: 'Said before it' })
  await server.kill()
  process.kill(agent.keeperPid, 'SIGKILL')
  await until(() => !isAlive(agent.childPid))
  const folder = join(server.data, 'keepers')
  const journal = readdirSync(folder).find((name) => name.endsWith('.journal'))
  for (const line of [
    { type: 'welcome', seq: 4, drafts: [] },
    { seq: 5, type: 'event', event: result('x'.repeat(120 * 1024 * 1024)) },
    { seq: 6, type: 'event', event: { type: 'assistant_text', id: 'after', text: 'Said after it' } },
    { seq: 7, type: 'event', event: { type: 'turn_end', reason: 'done' } },
    { type: 'end' },
  ])
    appendFileSync(join(folder, journal), `${JSON.stringify(line)}\n`)
  await server.start()
  const client = await server.attach(id)
  await client.status('idle')
  t.match(client.events.slice(4), [TOO_LARGE, { text: 'Said after it' }, { reason: 'error' }])
})
