// Whether memory and descriptors stay flat while turns run, devices come and go, and agents and sessions are replaced.
import { setTimeout as sleep } from 'node:timers/promises'
import { descriptors, residentMB } from '../test/support/processes.js'
import { startServer } from '../test/support/server.js'
import { median } from './support/measure.js'

const SESSIONS = 3
const ROUND_MS = 500
/** Small enough to fill in the first quarter, so that later growth is a leak. */
const RING_EVENTS = 500
const GROWTH = { memory: 0.1, descriptors: 2 }

/** A device attaches, sends, answers a card, reads a page and leaves, every other time without a goodbye. */
async function turn(server, session, round) {
  const client = await server.attach(session.id, { tail: 50_000 })
  const { eventPos } = await client.send(`Round ${round}`)
  const agent = await server.puppet(session)
  await agent.take()
  const id = `round-${round}`
  for (let word = 0; word < 50; word++) await agent.delta(id, 'word ')
  await agent.text('word '.repeat(50), id)
  await agent.ask(id)
  await client.sees({ type: 'approval_request', id })
  await client.command({ type: 'answer', approvalId: id, optionId: 'yes' })
  const output = 'line\n'.repeat(round % 10 === 0 ? 10_000 : 400)
  await agent.say(
    { type: 'tool_call', id, name: 'Bash', input: { command: 'ls' } },
    { type: 'tool_result', id, name: 'Bash', output },
  )
  await agent.end()
  await client.status('idle')
  await server.call('GET', `/v1/sessions/${session.id}/transcript?before=${eventPos}&bytes=50000`)
  client.ws[round % 2 ? 'close' : 'terminate']()
  await client.closed
  return agent
}

/** Sets the last quarter of the samples beside the second, since the first is warm-up. */
function row(measure, samples, unit, target, allowance) {
  const quarter = samples.length / 4
  const quarters = [0, 1, 2, 3].map((index) => median(samples.slice(index * quarter, (index + 1) * quarter)))
  return {
    measure,
    value: `${quarters.map((value) => value.toFixed(0)).join(', ')}${unit} by quarter`,
    target: `the last at most ${target} over the second`,
    met: quarters[3] - quarters[1] <= allowance(quarters[1]),
  }
}

export default async function benchSoak({ minutes = 10 } = {}) {
  const server = await startServer(undefined, { flags: { ringEvents: RING_EVENTS } })
  const samples = { server: [], keeper: [] }
  let round = 0
  try {
    const sessions = await Promise.all(Array.from({ length: SESSIONS }, () => server.createSession()))
    for (const end = Date.now() + minutes * 60_000; Date.now() < end;) {
      round++
      const paced = sleep(ROUND_MS)
      const [lasting, replaced] = await Promise.all(sessions.map((session) => turn(server, session, round)))
      for (const [name, pid] of Object.entries({ server: server.pid, keeper: lasting.keeperPid }))
        samples[name].push({ memory: residentMB(pid), open: descriptors(pid) })
      if (round % 20 === 0) {
        // The index's thread would otherwise first start halfway, and that one step would look like a leak.
        await server.call('GET', '/v1/search?q=Round')
        replaced.exit()
        await server.call('DELETE', `/v1/sessions/${sessions.pop().id}`)
        sessions.push(await server.createSession())
        await replaced.closed
      }
      await paced
    }
  } finally {
    await server.end()
  }
  return Object.entries(samples).flatMap(([name, taken]) => {
    const during = `of a ${name} over ${minutes} minutes and ${round * (name === 'server' ? SESSIONS : 1)} turns`
    const [memory, open] = ['memory', 'open'].map((field) => taken.map((sample) => sample[field]))
    return [
      row(`Resident memory ${during}`, memory, ' MB', `${GROWTH.memory * 100}%`, (base) => base * GROWTH.memory),
      row(`Descriptors ${during}`, open, '', GROWTH.descriptors, () => GROWTH.descriptors),
    ]
  })
}
