import type { FastifyInstance } from 'fastify'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Session } from '../../../schemas/session.ts'
import { unlessDeleted } from '../../../lib/refusal.ts'
import type { OtherSessions } from '../../session-directory/index.ts'
import { differsBeyondHead } from '../../session-lifecycle/index.ts'
import type { BlobReader, LogReader } from '../../transcript-storage/index.ts'
import { coalesce } from '../coalesce.ts'
import type { Fleet } from '../fleet.ts'
import type { Member } from '../members.ts'
import { notCopied } from '../problems.ts'
import { CHANNEL, PURGE, RECORDS, removal, type CopiedRecord } from '../record.ts'
import { beingMade } from '../writing/refusals.ts'
import { toBeMade } from '../writing/tables.ts'
import { readChanges, type Cursor, type MemberChanges } from './changes.ts'
import { RemoteFeed } from './feed.ts'
import { postgresBlobs, PostgresLog } from './log.ts'
import { Serials } from './serials.ts'
import { asAway, rowIn, sessionReader, type SessionRow } from './session-rows.ts'

/** However busy the fleet is, its news is read no more often. An open session has its own, quicker way. */
const LIST_GAP_MS = 200
/** How long the first requests after a start wait for PostgreSQL. */
const START_MS = 1500
const KEEP_FEED_MS = 5000

/** The other members' sessions, kept in step with PostgreSQL. Only a recorded deletion ever counts as one. */
export class Others implements OtherSessions {
  readonly #rows = new Map<string, SessionRow>()
  readonly sessions = sessionReader(this.#rows)
  readonly blobs: BlobReader
  readonly log: LogReader
  readonly ready: Promise<unknown>
  /** Resolves when the list has all that PostgreSQL has now. */
  readonly refresh = coalesce(() => this.#refresh())
  readonly #refreshSoon = coalesce(this.refresh, LIST_GAP_MS)
  readonly #app: FastifyInstance
  readonly #fleet: Fleet
  readonly #serials: Serials
  /** By key. */
  readonly #feeds = new Map<string, RemoteFeed>()
  readonly #overlays = new Map<string, Partial<Session>>()
  #cursors: Cursor[] | undefined
  #loaded = () => {}

  constructor(app: FastifyInstance, fleet: Fleet) {
    this.#app = app
    this.#fleet = fleet
    this.#serials = new Serials(app)
    const locate = (id: string) => {
      const { key, session } = rowIn(this.#rows, id)
      return { key, head: session.head, machine: session.machine }
    }
    this.blobs = postgresBlobs(fleet.query, locate)
    this.log = new PostgresLog(fleet.query, locate, this.blobs, app.storage.ring)
    this.ready = new Promise<void>((resolve) => {
      this.#loaded = resolve
      fleet.once('lost', () => resolve())
      app.addHook('onReady', async () => void sleep(START_MS, undefined, { ref: false }).then(resolve))
    })

    fleet.listen(CHANNEL, (payload) => this.#wake(payload))
    fleet.on('members', () => this.#presentAll())
    fleet.on('lost', () => this.#presentAll())
    fleet.on('joined', () => {
      for (const feed of this.#feeds.values()) feed.forgetVersions()
      this.#presentAll()
      app.directory.emit('logged')
    })
  }

  get problem() {
    return this.#fleet.problem
  }

  has(id: string) {
    return this.#rows.has(id)
  }

  /** Nothing for a session of this machine, or an unknown one. */
  ownerOf(id: string): Member | undefined {
    const owner = this.#rows.get(id)?.member
    return this.#fleet.members.find((member) => member.id === owner)
  }

  async find(id: string) {
    await this.ready
    if (this.problem) throw this.problem
    if (!this.has(id)) await this.refresh()
    if (!this.has(id) && (await this.#isToBeMadeHere(id))) throw beingMade(this.#fleet)
    const { lost, session } = rowIn(this.#rows, id)
    if (lost) throw notCopied(session.machine)
  }

  async open(id: string) {
    for (;;) {
      await this.find(id)
      const row = rowIn(this.#rows, id)
      const feed = this.#feeds.get(row.key) ?? this.#follow(id, row)
      await feed.use()
      if (!feed.ended) return feed
    }
  }

  /** Adds fields to a session as this server shows it, in place of any that were added before. */
  overlay(id: string, fields: Partial<Session> | undefined) {
    if (fields) this.#overlays.set(id, fields)
    else this.#overlays.delete(id)
    const row = this.#rows.get(id)
    if (row) this.#show(id, row)
  }

  /** Deletes a session whose owner is away. It is gone from every member at once, and from its owner when that is back. */
  async remove(id: string) {
    const { member } = rowIn(this.#rows, id)
    // With its run gone, an owner that is there after all joins again, and finds what it owes.
    await this.#removeCopies(member, [id], `run = gen_random_uuid()`)
  }

  /** Deletes every copy of a member's sessions, and frees its name. If it ever comes back, it copies them again. */
  async forget({ id }: Member) {
    await this.#removeCopies(id, null, `run = gen_random_uuid(), name = NULL, stopped = true, info = '{}'`)
    await this.#fleet.query(`SELECT pg_notify('members', '')`)
  }

  async #removeCopies(member: string, ids: string[] | null, changes: string) {
    const owner = `owner AS (UPDATE members SET version = version + 1, ${changes} WHERE id = $1 RETURNING id, version)`
    await this.#fleet.query(`WITH ${owner}, ${removal(ids !== null)}`, [member, ids])
    await this.#fleet.query(PURGE)
    await this.refresh()
  }

  #wake(payload?: string) {
    const [scope, ...keys] = payload ? payload.split(' ') : [RECORDS, ...this.#feeds.keys()]
    const { report } = this.#fleet
    for (const key of keys) {
      const feed = this.#feeds.get(key)
      if (feed && feed.unusedFor > KEEP_FEED_MS) feed.end('replaced')
      else feed?.pull().catch(report)
    }
    if (scope === RECORDS) this.#refreshSoon().catch(report)
  }

  #follow(id: string, { key, member, record, session }: SessionRow) {
    const feed = new RemoteFeed(key, record, {
      query: this.#fleet.query,
      log: this.log,
      present: (record) => this.#present(id, { member, session, ...this.#rows.get(id), record }),
      learned: (record, version) => {
        const row = this.#rows.get(id)
        if (row?.key === key && version > row.version) this.#put(id, { ...row, record, version }, { fromFeed: true })
      },
      ended: () => this.#feeds.delete(key),
    })
    this.#feeds.set(key, feed)
    return feed
  }

  async #refresh() {
    const isFirst = !this.#cursors
    const changes = await readChanges(this.#fleet.query, this.#fleet.id, this.#cursors ?? [])
    const found = changes.flatMap(({ member, whole, sessions }) => sessions.map((row) => ({ ...row, member, whole })))
    found.sort((a, b) => a.record.session.createdAt - b.record.session.createdAt)
    const rows: typeof found = []
    // A session of this machine's hides one with the same id.
    for (const row of found) if (this.has(row.id) || !(await this.#isOwn(row.id))) rows.push(row)
    const serials = await this.#serials.assign(rows.map(({ id }) => id))

    const present = new Set(rows.map(({ id }) => id))
    for (const { member, deleted } of changes)
      for (const id of deleted) if (!present.has(id) && this.#rows.get(id)?.member === member) this.#delete(id)
    for (const { id, whole, ...row } of rows) {
      const old = this.#rows.get(id)
      const isSameCopy = old?.key === row.key && old.member === row.member
      if (old && !isSameCopy) this.#feeds.get(old.key)?.end('replaced')
      if (isSameCopy && !whole && row.version <= old.version) continue
      this.#put(id, { ...row, serial: serials.get(id)!, session: old?.session ?? row.record.session })
    }
    this.#findLost(changes, present)
    this.#cursors = changes.map(({ member, run, version }) => ({ member, run, version }))
    if (!isFirst) return
    for (const id of this.#serials.ids()) if (!this.has(id)) void this.#serials.release(id)
    this.#loaded()
  }

  /** A database that was emptied or restored lacks sessions until their owners have copied them again. */
  #findLost(changes: MemberChanges[], present: Set<string>) {
    const unbroken = new Set(changes.flatMap(({ member, whole }) => (whole ? [] : member)))
    if (unbroken.size === changes.length && unbroken.size === this.#cursors?.length) return
    for (const [id, row] of this.#rows) {
      if (unbroken.has(row.member) || present.has(id) || row.lost) continue
      this.#feeds.get(row.key)?.end('replaced')
      this.#show(id, Object.assign(row, { lost: true, version: 0 }))
    }
  }

  async #isToBeMadeHere(id: string) {
    const sql = `SELECT FROM sessions WHERE id = $1 AND member = $2 AND ${toBeMade('$1')}`
    return !id.includes('\0') && (await this.#fleet.query(sql, [id, this.#fleet.id])).length > 0
  }

  async #isOwn(id: string) {
    return !!(await this.#app.storage.sessions.mark(id).catch(unlessDeleted))
  }

  #put(id: string, row: SessionRow, { fromFeed = false } = {}) {
    const old = this.#rows.get(id)
    this.#rows.set(id, row)
    this.#show(id, row, { isNew: !old, fromFeed })
    if (row.record.session.head !== old?.record.session.head || old.lost) this.#app.directory.emit('logged')
  }

  #delete(id: string) {
    this.#feeds.get(rowIn(this.#rows, id).key)?.end('deleted')
    this.#rows.delete(id)
    this.#overlays.delete(id)
    this.#app.directory.emit('deleted', id)
    void this.#serials.release(id)
  }

  /** Announces the row's session if it looks different now. `fromFeed` leaves out its feed, which has the news already. */
  #show(id: string, row: SessionRow, { isNew = false, fromFeed = false } = {}) {
    const before = row.session
    row.session = this.#present(id, row)
    if (isNew || differsBeyondHead(row.session, before)) this.#app.directory.emit('changed', row.session)
    if (!fromFeed) this.#feeds.get(row.key)?.presentAgain()
  }

  #presentAll() {
    for (const [id, row] of this.#rows) this.#show(id, row)
  }

  #present(id: string, row: { member: string; record: CopiedRecord; session: Session; lost?: boolean }): Session {
    const owner = this.#fleet.members.find((member) => member.id === row.member)
    const machine = owner?.name ?? row.session.machine
    const session = { ...row.record.session, id, machine, ...this.#overlays.get(id) }
    const cause = this.problem ?? (row.lost ? notCopied(machine) : undefined)
    if (cause) return { ...asAway(session), problem: { code: cause.code, message: cause.message } }
    return owner?.away === false ? session : asAway(session)
  }
}
