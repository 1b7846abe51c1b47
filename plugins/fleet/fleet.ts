import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { waitAtMost } from '../../lib/node/wait.ts'
import { Refusal } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import { Connection, type Query } from './connection.ts'
import { checkFormat, FORMAT, migrate } from './format.ts'
import { enrol, MEMBERS, placeOf, type Member, type MemberInfo } from './members.ts'
import { asFleetProblem, connecting, rolledBack } from './problems.ts'

const HEARTBEAT_MS = 1000
const MAX_RETRY_MS = 3000
const LEAVE_MS = 1000

const HEARTBEAT = `
  WITH beat AS (UPDATE members SET seen_at = now(), info = $3 WHERE id = $1 AND run = $2 RETURNING version)
  SELECT (SELECT version FROM beat), (${FORMAT}), (${MEMBERS}) AS members`

/** This server's time in the fleet, from one join until the link is lost. */
export interface Membership {
  /** The member's id. */
  id: string
  /** New at each join. The database takes writes only from the newest. */
  run: string
  /** The member's version as this server last wrote it. */
  version: number
  query: Query
  /** Aborts when the link is lost. */
  signal: AbortSignal
  /** Ends it, so that the server joins again. */
  fail: (error: unknown) => void
}

interface FleetEvents {
  /** At the start, and after every loss. The database may have been emptied or restored meanwhile. */
  joined: [Membership]
  /** Also when a join fails for a new reason. */
  lost: [problem: Refusal]
  /** A member has come, gone, been renamed, left or returned. */
  members: []
}

/** Keeps this server in its fleet: it connects, joins and sends heartbeats, and starts over whenever that fails. */
export class Fleet extends EventEmitter<FleetEvents> {
  readonly name: string
  /** This member's id. It changes only at a join. */
  id: string
  /** Why this server is out of the fleet, while it is. */
  problem: Refusal | undefined = connecting()
  /** All members, this one too. While the link is lost they are as they last were, and all others count as away. */
  members: Member[] = []
  readonly #app: FastifyInstance
  readonly #url: string
  readonly #place: string
  readonly #runs = new Set<string>()
  readonly #listeners = new Map<string, ((payload?: string) => void)[]>()
  readonly #describers: (() => Partial<MemberInfo>)[] = []
  readonly #closing = new AbortController()
  #connection: Connection | undefined
  #membership: Membership | undefined
  #fail: Membership['fail'] | undefined
  /** How many heartbeats there have been since the last join. */
  #beats = 0
  #running: Promise<void> | undefined

  constructor(app: FastifyInstance, url: string, data: string, id: string) {
    super()
    this.#app = app
    this.#url = url
    this.#place = placeOf(data)
    this.id = id
    this.name = app.machine
  }

  static async create(app: FastifyInstance, url: string, data: string) {
    const id = randomUUID()
    const stored = await app.storage.keyValues<string>('server').update('member', (known) => known ?? id)
    return new Fleet(app, url, data, stored ?? id)
  }

  /** Rejects with `problem`, at once, while this server is out of the fleet. */
  readonly query: Query = async (sql, values) => this.#joined().query(sql, values)

  /** Logs an error in work that is tried again by itself. A lost link has been logged already. */
  readonly report = (error: unknown) => {
    if (!(error instanceof Refusal) && !this.#app.lifecycle.closing) this.#app.log.error(error)
  }

  async transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.#joined().transaction(work)
  }

  /**
   * Calls `wake` for each `pg_notify` on a channel. Those get lost, so it is also called, with no payload, at every
   * join and heartbeat: it must look in the tables for what is new. Call this before the server is ready.
   */
  listen(channel: string, wake: (payload?: string) => void) {
    this.#listeners.set(channel, [...(this.#listeners.get(channel) ?? []), wake])
  }

  /** Adds to what the other members know of this one. */
  describe(describer: () => Partial<MemberInfo>) {
    this.#describers.push(describer)
  }

  member(name: string) {
    return this.members.find((member) => member.name === name)
  }

  start() {
    this.#running = this.#stayJoined()
  }

  /** The others see at once that this member is away. */
  async close() {
    const membership = this.#membership
    const leave = `WITH gone AS (UPDATE members SET stopped = true, info = $3 WHERE id = $1 AND run = $2) SELECT pg_notify('members', '')`
    if (membership)
      await waitAtMost(LEAVE_MS, membership.query(leave, [membership.id, membership.run, toJson(this.#info())]))
    this.#closing.abort()
    this.#fail?.(connecting())
    await this.#running
  }

  #joined() {
    if (this.problem) throw this.problem
    return this.#connection!
  }

  async #stayJoined() {
    const { signal } = this.#closing
    for (let failures = 0, logged = ''; !signal.aborted; failures++) {
      const lost = new AbortController()
      const fail = (error: unknown) => {
        if (lost.signal.aborted) return
        lost.abort()
        connection.close()
        this.#lose(asFleetProblem(error, this.#url))
      }
      const connection = (this.#connection = new Connection(this.#url, fail))
      this.#fail = fail
      await this.#attend(connection, lost.signal, fail).catch(fail)
      if (this.#beats > 2) failures = 0
      this.#beats = 0
      const { code, message } = this.problem!
      if (!signal.aborted && (failures === 0 || code !== logged)) this.#app.log.warn({ code }, message)
      logged = code
      await sleep(Math.min(100 * 2 ** failures, MAX_RETRY_MS), undefined, { signal }).catch(() => {})
    }
  }

  /** Joins, and then sends heartbeats until the link is lost. */
  async #attend(connection: Connection, signal: AbortSignal, fail: Membership['fail']) {
    let nap = new AbortController()
    signal.addEventListener('abort', () => nap.abort())
    await connection.open((channel, payload) => {
      if (channel === 'members') nap.abort()
      if (!this.problem) for (const wake of this.#listeners.get(channel) ?? []) wake(payload)
    })
    await connection.control(['members', ...this.#listeners.keys()].map((channel) => `LISTEN "${channel}";`).join(''))
    const joined = await connection.transaction(async (query) => {
      await migrate(query)
      await query(`SELECT pg_notify('members', '')`)
      const row = await enrol(query, { id: this.id, name: this.name, place: this.#place, runs: this.#runs })
      if (row.id !== this.id) await this.#app.storage.keyValues<string>('server').set('member', (this.id = row.id))
      return row
    })
    const membership: Membership = { ...joined, query: connection.query, signal, fail }

    while (!signal.aborted) {
      nap = new AbortController()
      const members = await this.#beat(connection, membership)
      if (signal.aborted) return
      this.#membership = membership
      this.problem = undefined
      this.#setMembers(members)
      if (++this.#beats === 1) this.emit('joined', membership)
      for (const wake of [...this.#listeners.values()].flat()) wake()
      await sleep(HEARTBEAT_MS, undefined, { signal: nap.signal }).catch(() => {})
    }
  }

  #info(): MemberInfo {
    return Object.assign({}, ...this.#describers.map((describe) => describe()))
  }

  async #beat(connection: Connection, { id, run, version }: Membership) {
    const info = this.#info()
    type Row = { version: number | null; format: number; members: Member[] }
    const row = (await connection.control<Row>(HEARTBEAT, [id, run, toJson(info)]))[0]!
    checkFormat(row.format)
    if (row.version === null || row.version < version) throw rolledBack()
    // The statement reads the rows as they were before its own update.
    return row.members.map((member) => (member.id === id ? { ...member, away: false, info } : member))
  }

  #lose(problem: Refusal) {
    const isNews = problem.message !== this.problem?.message
    this.problem = problem
    this.#membership = undefined
    this.#setMembers(this.members.map((member) => ({ ...member, away: member.id !== this.id })))
    if (isNews) this.emit('lost', problem)
  }

  #setMembers(members: Member[]) {
    const outline = (list: Member[]) => toJson(list.map(({ id, name, away }) => [id, name, away]))
    const changed = outline(members) !== outline(this.members)
    this.members = members
    if (changed) this.emit('members')
  }
}
