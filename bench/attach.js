// A whole session to a new client: time, server CPU and bytes, beside the peers and the limit.
import { setTimeout as sleep } from 'node:timers/promises'
import { transport } from '#src/cli/machines/transport.js'
import { startProxy } from '../test/support/proxy.js'
import { Content } from './support/content.js'
import { HOLDFAST, LIMIT, PEERS, standings, withContestants } from './support/contest.js'
import { atLeast, cpuMs, figure, interleaved, within } from './support/measure.js'

async function attach({ name, module, server }, { session, digest }, { address = server.address, ...options } = {}) {
  const [cpu, start] = [cpuMs(server.pid), performance.now()]
  const { events, close } = await module.whole(address, session, options)
  const content = Content.of(events)
  const ms = performance.now() - start
  await close()
  // The close is part of the cost.
  await sleep(30)
  const cost = { ms, cpu: cpuMs(server.pid) - cpu }
  content.check(digest, name)
  return cost
}

async function compressedBytes(contestant, stored, options) {
  const { address } = contestant.server
  const proxy = await startProxy(null, `http://127.0.0.1:${address.port}`)
  await attach(contestant, stored, { address: { ...address, port: proxy.port }, compress: true, ...options })
  proxy.close()
  return { bytes: proxy.bytes.down }
}

/** As `holdfast transcript` reads: the first screen from the socket, and the rest in pages, which take Brotli. */
const AS_CLI = { tail: undefined, ...transport() }

const inMs = (results, key) =>
  standings(
    results,
    (result) => result[key],
    (result) => `${figure(result[key])} ms`,
  )

const FOLDED = ', folded'

async function contest(contestants, folding, turns, limit, rounds) {
  const trials = {}
  const sizes = {}
  for (const contestant of contestants) {
    const stored = await contestant.stored(turns)
    trials[contestant.name] = () => attach(contestant, stored)
    // Of the peers, only Durable Streams compresses history.
    if (contestant.name === 'Durable Streams') sizes[contestant.name] = await compressedBytes(contestant, stored)
    if (contestant.name !== HOLDFAST) continue
    sizes[HOLDFAST] = await compressedBytes(contestant, stored, AS_CLI)
    sizes['Holdfast with deflate only'] = await compressedBytes(contestant, stored)
  }
  for (const peer of folding) {
    const stored = await peer.stored(turns, { folded: true })
    trials[peer.name + FOLDED] = () => attach(peer, stored)
  }
  const all = await interleaved(trials, rounds)
  const results = Object.fromEntries(contestants.map(({ name }) => [name, all[name]]))
  const folded = Object.fromEntries(contestants.map(({ name }) => [name, all[name + FOLDED] ?? all[name]]))
  const [time, cpu] = [inMs(results, 'ms'), inMs(results, 'cpu')]
  const [foldedTime, foldedCpu] = [inMs(folded, 'ms'), inMs(folded, 'cpu')]
  const bytes = standings(
    sizes,
    ({ bytes }) => bytes,
    ({ bytes }) => `${figure(bytes / 1e6)} MB`,
  )
  return [
    atLeast(`${turns} turns to a new client: speed against the best peer`, time.lead, 4, time.detail),
    within(`${turns} turns to a new client: time against the limit`, results[HOLDFAST].ms / results[LIMIT].ms, limit),
    atLeast(
      `${turns} turns, peers given folded blocks too: speed against the best`,
      foldedTime.lead,
      1,
      foldedTime.detail,
    ),
    atLeast(
      `${turns} turns, peers given folded blocks too: the best server CPU against ours`,
      foldedCpu.lead,
      1,
      foldedCpu.detail,
    ),
    atLeast(`${turns} turns: the best peer's server CPU against ours`, cpu.lead, 20, cpu.detail),
    atLeast(`${turns} turns: the best peer's compressed bytes against ours`, bytes.lead, 1.5, bytes.detail),
  ]
}

/** Peers that are given folded blocks have servers of their own, so that the other session costs them nothing. */
const run = (...terms) =>
  withContestants([HOLDFAST, LIMIT, ...PEERS], (contestants) =>
    withContestants(PEERS, (folding) => contest(contestants, folding, ...terms)),
  )

export default async function benchAttach() {
  return [...(await run(200, 1.25, { rounds: 15, warmUp: 5 })), ...(await run(2000, 1.5, { rounds: 3 }))]
}
