// Live events to many clients, per second of the server's CPU. A delivery is one of the agent's events at one client.
//
// Holdfast stores each finished block on disk, and syncs it before any client sees it. JetStream stores every event on
// disk, and syncs only now and then. Socket.IO and Durable Streams keep every event in memory. Plain NATS stores nothing.
import { setTimeout as sleep } from 'node:timers/promises'
import { Content } from './support/content.js'
import { HOLDFAST, LIVE_PEERS, NATS, standings, withContestants } from './support/contest.js'
import { atLeast, cpuMs, figure, interleaved, now, percentile, under } from './support/measure.js'

const PATIENCE_MS = 120_000

/** A contestant that loses events must fail the run, not hang it. */
async function giveUpOn(name) {
  await sleep(PATIENCE_MS, undefined, { ref: false })
  throw new Error(`${name} did not deliver every event within ${PATIENCE_MS / 1000} s`)
}

/** A client that takes in one turn at a time. */
class Reader {
  expect() {
    this.content = new Content()
    this.arrivals = []
    return new Promise((resolve) => (this.ended = resolve))
  }

  take = (event) => {
    if (event.type === 'user_message') return
    const item = this.content?.add(event)
    if (item || event.type === 'text_delta') this.arrivals.push({ at: now(), characters: item ? 0 : event.text.length })
    if (event.type === 'turn_end') this.ended()
  }

  /** How long each event took. Deltas may have been joined on the way, so they are matched by length. */
  delays(published) {
    let [index, left] = [-1, 0]
    return published.map(({ at, characters }) => {
      if (left === 0) left = this.arrivals[++index].characters
      left -= characters
      return this.arrivals[index].at - at
    })
  }
}

async function audience({ name, module, server, order }, { sessions: sessionCount, clients, events, perSecond }) {
  const sessions = []
  const readers = []
  const closers = []
  while (sessions.length < sessionCount) {
    sessions.push(await module.create(server.address, { live: true }))
    readers.push(Array.from({ length: clients }, () => new Reader()))
    for (const { take } of readers.at(-1)) closers.push(await module.follow(server.address, sessions.at(-1), take))
  }

  let round = 0
  async function trial() {
    const scripts = await order('prepare', sessions, events, round++)
    const ended = readers.flat().map((reader) => reader.expect())
    const before = cpuMs(server.pid)
    const delivered = Promise.all([perSecond ? order('pace', perSecond) : order('burst'), ...ended])
    const [published] = await Promise.race([delivered, giveUpOn(name)])
    const cpu = cpuMs(server.pid) - before
    readers.forEach((group, index) => group.forEach(({ content }) => content.check(scripts[index].digest, name)))
    const deliveries = scripts.reduce((sum, { length }) => sum + length * clients, 0)
    const delays = perSecond
      ? readers.flatMap((group, index) => group.flatMap((each) => each.delays(published[index])))
      : [0]
    return { cpuPerDelivery: cpu / deliveries, p99: percentile(delays, 0.99) }
  }
  return { trial, close: () => Promise.all(closers.map((close) => close())) }
}

const contest = (shape, rounds = { rounds: 3 }) =>
  withContestants([HOLDFAST, ...LIVE_PEERS], async (contestants) => {
    const audiences = []
    for (const contestant of contestants) audiences.push([contestant.name, await audience(contestant, shape)])
    const trials = Object.fromEntries(audiences.map(([name, { trial }]) => [name, trial]))
    const results = await interleaved(trials, rounds)
    await Promise.all(audiences.map(([, { close }]) => close()))
    return results
  })

const STORING_PEERS = LIVE_PEERS.filter((name) => name !== NATS)

/** A row with Holdfast's rate against the best of these peers, if any of them ran. */
function rateRow(shape, results, against, peers, target) {
  if (!peers.some((name) => name in results)) return []
  const rate = ({ cpuPerDelivery }) => `${figure(1 / cpuPerDelivery)}k`
  const { lead, detail } = standings(results, ({ cpuPerDelivery }) => cpuPerDelivery, rate, peers)
  return atLeast(`${shape}: deliveries per CPU second against ${against}`, lead, target, detail)
}

const rateRows = (shape, results, targets) => [
  rateRow(shape, results, 'the best peer that stores them', STORING_PEERS, targets.storing),
  rateRow(shape, results, 'plain NATS', [NATS], targets.plain),
]

export default async function benchFanOut() {
  const wide = await contest({ sessions: 1, clients: 100, events: 5000 }, { rounds: 5, warmUp: 2 })
  const many = await contest({ sessions: 200, clients: 3, events: 500 })
  const paced = await contest({ sessions: 200, clients: 3, events: 200, perSecond: 50 })
  const delays = standings(
    paced,
    ({ p99 }) => p99,
    ({ p99 }) => `${figure(p99)} ms`,
  )
  return [
    rateRow('Burst, 1 session x 100 clients', wide, 'the best peer', LIVE_PEERS, 2),
    ...rateRows('Burst, 200 x 3', many, { storing: 2, plain: 0.41 }),
    ...rateRows('200 x 3 at 50 events/s each', paced, { storing: 1.3, plain: 0.72 }),
    under('200 x 3 at 50 events/s each: delay, 99th percentile', paced[HOLDFAST].p99, 10, 'ms', delays.detail),
  ].flat()
}
