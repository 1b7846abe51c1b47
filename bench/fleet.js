// Real servers on a real PostgreSQL that flushes its commits. Only the agents are simulated.
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { startPostgres } from '../test/support/fleet.js'
import { until } from '../test/support/wait.js'
import * as holdfast from './contestants/holdfast.js'
import { Content } from './support/content.js'
import { HOLDFAST, startProducer } from './support/contest.js'
import { cpuMs, figure, interleaved, now, percentile, under, within } from './support/measure.js'

/** A model that writes without a pause: about 60 tokens a second, in pieces of a dozen characters. */
const EVENTS_PER_SECOND = 20
const SESSIONS_PER_MEMBER = 10
const MEMBERS = 20

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)

async function listOf({ address: { port, token } }) {
  const headers = { authorization: `Bearer ${token}` }
  return (await fetch(`http://127.0.0.1:${port}/v1/sessions`, { headers })).json()
}

const joined = (server) => until(async () => !(await listOf(server)).missing, 'a member to join')

async function startMember(database, machineName) {
  const server = await holdfast.start({ database, machineName })
  await joined(server)
  return server
}

/** Follows one session, and notes when it had come how far. A member may join deltas, or skip to the whole block. */
class Reader {
  expect() {
    this.content = new Content()
    this.arrivals = []
    return new Promise((resolve) => (this.ended = resolve))
  }

  take = (event) => {
    if (!this.content || event.type === 'user_message') return
    this.content.add(event)
    const characters = sum([...this.content.drafts.values()].map(({ length }) => length))
    this.arrivals.push({ at: now(), items: this.content.items.length, characters })
    if (event.type === 'turn_end') this.ended()
  }

  delays(published) {
    let [index, items, characters] = [0, 0, 0]
    const isShort = (arrival) => (arrival.items - items || arrival.characters - characters) < 0
    return published.map((event) => {
      if (event.characters > 0) characters += event.characters
      else [items, characters] = [items + 1, 0]
      while (isShort(this.arrivals[index])) index++
      return { at: event.at, ms: this.arrivals[index].at - event.at }
    })
  }
}

/**
 * Deals sessions to the owners in turn, and resolves with a function that runs a turn in all of them at once.
 * `watchersOf(index)` names the servers through which that session is followed. The result has the delays by those names.
 */
async function busySessions(producer, owners, watchersOf) {
  const addressOf = (index) => owners[index % owners.length].address
  const sessions = []
  while (sessions.length < owners.length * SESSIONS_PER_MEMBER)
    sessions.push(await holdfast.create(addressOf(sessions.length)))
  const readers = []
  for (const [index, session] of sessions.entries()) {
    await producer.order('load', addressOf(index), session, 0)
    for (const [name, { address }] of Object.entries(watchersOf(index))) {
      const reader = new Reader()
      readers.push({ name, index, reader, close: await holdfast.follow(address, session, reader.take) })
    }
  }

  let round = 0
  async function turn(seconds, meanwhile = async () => {}) {
    const scripts = await producer.order('prepare', undefined, sessions, seconds * EVENTS_PER_SECOND, round++)
    const ended = readers.map(({ reader }) => reader.expect())
    const [published] = await Promise.all([producer.order('pace', undefined, EVENTS_PER_SECOND), meanwhile(), ...ended])
    const delays = {}
    for (const { name, index, reader } of readers) {
      reader.content.check(scripts[index].digest, name)
      ;(delays[name] ??= []).push(...reader.delays(published[index]))
    }
    return { delays, published: published.flat() }
  }
  return { turn, close: () => Promise.all(readers.map(({ close }) => close())) }
}

async function liveEvents(producer, { alone, owner, other }) {
  // Both work at once, so that the database and the other member, which share this machine, slow both alike.
  const { turn, close } = await busySessions(producer, [owner, alone], (index) =>
    index % 2 ? { alone } : { owner, other },
  )
  await turn(3)
  const { delays } = await turn(8)
  await close()
  for (const name in delays) delays[name] = delays[name].map(({ ms }) => ms)
  const at = (name, rank) => percentile(delays[name], rank)
  const later = percentile(
    delays.other.map((delay, index) => delay - delays.owner[index]),
    0.99,
  )
  const detail = (name) => `${figure(at(name, 0.5))} ms, 99th percentile ${figure(at(name, 0.99))} ms`
  return [
    under('A live event through another member: later by, 99th percentile', later, 50, 'ms'),
    within(
      "A live event at the owner's own client, median, against no fleet",
      at('owner', 0.5) / at('alone', 0.5),
      1,
      `${detail('owner')}; without, ${detail('alone')}`,
    ),
  ]
}

async function firstScreens(producer, { alone, owner, other }) {
  async function stored({ address }, turns) {
    const session = await holdfast.create(address)
    await producer.order('load', address, session, turns, { folded: true })
    return session
  }
  const [usual, long, unshared] = [await stored(owner, 200), await stored(owner, 2000), await stored(alone, 200)]
  const headAt = async (server) => (await listOf(server)).sessions.find(({ id }) => id === long.id)?.head
  await until(async () => (await headAt(other)) === (await headAt(owner)), 'the copy', 120_000)
  // A search answers once the index has caught up, which would otherwise go on beside the trials.
  for (const { address } of [alone, owner, other]) {
    const client = holdfast.connect(address)
    await until(async () => !(await client.search({ q: 'fastify' })).indexing, 'the index', 120_000)
    await client.close()
  }

  async function open({ address }, { id }) {
    const client = holdfast.connect(address)
    const start = now()
    const chat = client.open(id)
    await chat.ready()
    const ms = now() - start
    if (chat.view.items.at(-1).kind !== 'turn_end') throw new Error('The first screen lacks the newest event')
    await client.close()
    return { ms }
  }

  async function compare(when, rounds, before) {
    const trial = (server, session) => async () => (await before?.(server), open(server, session))
    const trials = { local: trial(owner, long), far: trial(other, long), short: trial(other, usual) }
    const times = await interleaved({ ...trials, own: trial(owner, usual), alone: trial(alone, unshared) }, rounds)
    const row = (measure, a, b, target) => {
      const detail = `${figure(times[a].ms)} ms and ${figure(times[b].ms)} ms`
      return within(`First screen, ${when}: ${measure}`, times[a].ms / times[b].ms, target, detail)
    }
    return [
      row('through another member against the owner', 'far', 'local', 3),
      row('through another member, 2,000 turns against 200', 'far', 'short', 1.25),
      row('at the owner against no fleet', 'own', 'alone', 1),
    ]
  }

  return [
    ...(await compare('warm', { rounds: 101, warmUp: 20 })),
    ...(await compare('cold', { rounds: 5, warmUp: 0 }, (server) => server.restart().then(() => joined(server)))),
  ]
}

function cpuUnlessGone(pid) {
  try {
    return cpuMs(pid)
  } catch {
    return 0
  }
}

async function postgresCounters({ pid, query }) {
  const backends = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean)
  const cpu = new Map([pid, ...backends].map((each) => [each, cpuUnlessGone(each)]))
  const [row] = await query(`SELECT pg_current_xact_id()::text::float8 AS commits,
    (pg_current_wal_insert_lsn() - '0/0')::float8 AS wal,
    (SELECT count(*)::integer FROM pg_stat_activity WHERE application_name = 'holdfast') AS connections`)
  return { ...row, cpu, at: now() }
}

/** Each member has a client that follows one session of the next. */
async function wholeFleet(producer, postgres, count) {
  const database = await postgres.newDatabase()
  const members = []
  while (members.length < count) members.push(await startMember(postgres.url(database), `member${members.length}`))
  const watchersOf = (index) => (index < count ? { other: members[(index + 1) % count] } : {})
  const { turn, close } = await busySessions(producer, members, watchersOf)
  const counters = async () => ({
    ...(await postgresCounters(postgres)),
    members: sum(members.map(({ pid }) => cpuMs(pid))),
  })
  let before, after
  // Only the middle of the turn counts, when the code is warm and no turn begins or ends.
  const { delays, published } = await turn(12, async () => {
    before = await sleep(4000).then(counters)
    after = await sleep(6000).then(counters)
  })
  const counted = (events) => events.filter(({ at }) => at > before.at && at < after.at)
  const events = counted(published).length
  const late = counted(delays.other).map(({ ms }) => ms)
  await close()
  await Promise.all(members.map((member) => member.stop()))

  const grown = (counter) => after[counter] - before[counter]
  const cpu = sum([...after.cpu].map(([pid, ms]) => Math.max(0, ms - (before.cpu.get(pid) ?? 0))))
  const perSecond = (amount) => figure((amount / grown('at')) * 1000)
  const cores = (ms) => figure(ms / grown('at'))
  return Object.entries({
    'events a second': perSecond(events),
    'transactions that write': `${perSecond(grown('commits'))} a second, ${figure(grown('commits') / events)} for each event`,
    'write-ahead log': `${perSecond(grown('wal') / 1e6)} MB a second, ${figure(grown('wal') / events)} bytes for each event`,
    connections: after.connections,
    "PostgreSQL's CPU": `${cores(cpu)} cores, ${figure((cpu / events) * 1000)} µs for each event`,
    "each member's CPU": `${cores(grown('members') / count)} cores`,
    'delay through another member': `${figure(percentile(late, 0.5))} ms, 99th percentile ${figure(percentile(late, 0.99))} ms`,
  }).map(([measure, value]) => ({
    measure: `${count} members, ${count * SESSIONS_PER_MEMBER} busy sessions: ${measure}`,
    value,
  }))
}

export default async function benchFleet() {
  // Each server that is started adds one.
  process.setMaxListeners(2 * MEMBERS)
  const postgres = await startPostgres(undefined, ['fsync=on'])
  const producer = startProducer(HOLDFAST)
  try {
    const [alone, owner, other] = await Promise.all([
      holdfast.start(),
      ...['owner', 'other'].map((name) => startMember(postgres.url(), name)),
    ])
    const servers = { alone, owner, other }
    const rows = [...(await liveEvents(producer, servers)), ...(await firstScreens(producer, servers))]
    await Promise.all([alone, owner, other].map((server) => server.stop()))
    for (const count of [MEMBERS / 4, MEMBERS]) rows.push(...(await wholeFleet(producer, postgres, count)))
    return rows
  } finally {
    producer.stop()
    await postgres.kill()
  }
}
