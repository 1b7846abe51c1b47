// Copies all that can still be read from a damaged database into a new one. The damaged one is only read.
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { randomUUID } from 'node:crypto'
import { linkSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { releaseClosedDatabases } from '../../../../lib/node/closed-databases.ts'
import type { LoggedEvent } from '../../../../schemas/events.ts'
import type { Session } from '../../../../schemas/session.ts'
import { notice } from '../../../../lib/notices.ts'
import { oneLine, toJson } from '../../../../lib/text.ts'
import { isGarbled } from '../../log-reader.ts'
import { unlessDamaged } from '../../../../lib/node/disk-errors.ts'
import { MIGRATIONS } from '../format.ts'
import { moveAll, prepareOldCopy } from '../old-copies.ts'
import { createFile } from '../open.ts'
import { hostName } from '../sessions.ts'
import { missingFiles, reading, verifyDatabase, type Contents } from './inspect.ts'

interface SessionLoss {
  session: Pick<Session, 'id' | 'title'>
  /** The positions of the events that a notice now stands in for. */
  events: number[]
  /** Its own record was lost, and is made anew from its log. */
  rebuilt: boolean
}

interface Salvaged {
  sessions: number
  losses: SessionLoss[]
  /** How many sessions had neither a record nor a first event left. */
  lostSessions: number
  /** The other tables that could not be read whole. */
  tables: string[]
}

type Row = Record<string, string | number | null>

const DATABASE = 'holdfast.db'
const LOST = notice('event_damaged', { lost: true })
/** With no record to say where a log ends, it ends after this many positions in a row that cannot be read. */
const LONGEST_GAP = 1000

function parsed<Value>(json: unknown): Value | undefined {
  try {
    return JSON.parse(String(json))
  } catch {
    return undefined
  }
}

class Salvage {
  readonly result: Salvaged = { sessions: 0, losses: [], lostSessions: 0, tables: [] }
  readonly #from: DatabaseSyncInstance
  readonly #to: DatabaseSyncInstance
  readonly #statements = new Map<string, ReturnType<DatabaseSyncInstance['prepare']>>()

  constructor(from: DatabaseSyncInstance, to: DatabaseSyncInstance) {
    this.#from = from
    this.#to = to
  }

  run() {
    const sql = `SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%'`
    const tables: { name: string; wr: number }[] = this.#to.prepare(sql).all()
    const last = this.#lastSerial()
    for (const { name, wr } of tables) if (!wr && name !== 'sessions' && name !== 'events') this.#copyByRowid(name)
    const machine = this.#keepMachineName(last)
    const isDeleted = this.#to.prepare('SELECT 1 FROM deleted WHERE n = ?')
    for (let n = 1; n <= last; n++) {
      if (isDeleted.get(n) || !this.#copySession(n, machine)) continue
      this.result.sessions++
      // The tables without row ids are those whose key starts with a session.
      for (const { name, wr } of tables) if (wr) this.#copyFromBothEnds(name, n)
    }
    this.#to.exec(`DELETE FROM sqlite_sequence; INSERT INTO sqlite_sequence VALUES ('sessions', ${last})`)
  }

  /** A server refuses the sessions of a machine with another name, so a lost name is taken from a session's record. */
  #keepMachineName(last: number) {
    const note = { topic: 'server', key: toJson('machine') }
    const kept = this.#to.prepare('SELECT json FROM notes WHERE topic = ? AND key = ?').get(note.topic, note.key)
    let machine = parsed<string>(kept?.json)
    for (let n = last; n > 0; n--)
      machine ??= parsed<Session>(this.#get('SELECT session FROM sessions WHERE n = ?', n)?.session)?.machine
    machine ??= hostName()
    this.#insert('notes', { ...note, written: Date.now(), json: toJson(machine) })
    return machine
  }

  #lastSerial() {
    const queries = ['seq FROM sqlite_sequence', 'max(n) FROM sessions NOT INDEXED', 'max(id) >> 32 FROM events']
    return Math.max(...queries.map((query) => Number(Object.values(this.#get(`SELECT ${query}`) ?? {})[0] ?? 0)))
  }

  /** False if there is no such session. */
  #copySession(n: number, machine: string) {
    const stored = this.#get('SELECT * FROM sessions WHERE n = ?', n)
    const isSound = stored && [stored.session, stored.pins, stored.work].every(parsed)
    const row = isSound ? stored : this.#rebuild(n, machine)
    if (!row) return false
    const session = parsed<Session>(row.session)!
    const events: number[] = []
    for (let pos = 1; pos <= session.head; pos++) {
      const json = this.#event(n, pos)
      if (json === undefined) events.push(pos)
      const id = (BigInt(n) << 32n) | BigInt(pos)
      this.#insert('events', { id, json: json ?? toJson({ pos, ts: session.createdAt, ...LOST }) })
    }
    this.#insert('sessions', row)
    if (events.length > 0 || !isSound) this.result.losses.push({ session, events, rebuilt: !isSound })
    return true
  }

  /** A record made from the session's log, at rest. */
  #rebuild(n: number, machine: string): Row | undefined {
    const id = this.#get('SELECT id FROM sessions INDEXED BY sqlite_autoindex_sessions_1 WHERE +n = ?', n)?.id
    const first = parsed<LoggedEvent>(this.#event(n, 1))
    if (first?.type !== 'session_init') {
      if (id) this.result.lostSessions++
      return undefined
    }
    let [head, updatedAt, bytes, title] = [1, first.ts, 0, '']
    for (let pos = 1; pos <= head + LONGEST_GAP; pos++) {
      const json = this.#event(n, pos) ?? ''
      const event = parsed<LoggedEvent>(json)
      if (!event) continue
      ;[head, updatedAt, bytes] = [pos, event.ts, bytes + Buffer.byteLength(json)]
      if (event.type === 'user_message') title ||= oneLine(event.text, 80)
    }
    const agentId = this.#get('SELECT id FROM agent_ids WHERE session = ?', n)?.id
    const session: Session = {
      id: String(id ?? randomUUID()),
      machine,
      agent: first.agent,
      agentSessionId: parsed<string>(agentId),
      cwd: first.cwd,
      title,
      preview: '',
      status: 'idle',
      running: false,
      queueHeld: false,
      archived: false,
      head,
      createdAt: first.ts,
      updatedAt,
    }
    bytes += Number(this.#get('SELECT total(bytes) AS bytes FROM blobs WHERE session = ?', n)?.bytes ?? 0)
    const state = { session: toJson(session), pins: '[1]', work: toJson({ approvals: [], queue: [], orders: [] }) }
    const flags = { archived: 0, waiting: 0, updated_at: updatedAt, active: 0 }
    return { n, id: session.id, machine, ...flags, bytes, ...state }
  }

  #event(n: number, pos: number) {
    const sql = 'SELECT CAST(json AS BLOB) AS json FROM events WHERE id = ? << 32 | ?'
    const bytes = this.#get(sql, n, pos)?.json as Uint8Array | undefined
    const json = bytes && !isGarbled(bytes) ? Buffer.from(bytes).toString() : undefined
    return parsed(json) ? json : undefined
  }

  /** Steps over what cannot be read, one row id at a time. */
  #copyByRowid(table: string) {
    const sql = `SELECT rowid AS at, * FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT 1`
    for (let after = 0, gap = 0; gap < LONGEST_GAP;) {
      const found = this.#read(sql, after)
      if (found?.length === 0) return
      const { at = after + 1, ...row } = found?.[0] ?? {}
      if (found && (!('json' in row) || parsed(row.json) !== undefined)) this.#insert(table, row)
      else this.#noteLoss(table)
      ;[after, gap] = [Number(at), found ? 0 : gap + 1]
    }
  }

  /** A session's rows up to the damage, and then from their end back to it. */
  #copyFromBothEnds(table: string, n: number) {
    for (const direction of ['ASC', 'DESC']) {
      const whole = unlessDamaged(() => {
        const sql = `SELECT * FROM ${table} WHERE session = ? ORDER BY 2 ${direction}`
        for (const row of this.#from.prepare(sql).iterate(n)) this.#insert(table, row)
        return true
      })
      if (whole) return
      this.#noteLoss(table)
    }
  }

  #noteLoss(table: string) {
    if (!this.result.tables.includes(table)) this.result.tables.push(table)
  }

  #get(sql: string, ...values: number[]) {
    return this.#read(sql, ...values)?.[0]
  }

  /** At most one row, or nothing if it meets damage. */
  #read(sql: string, ...values: number[]): Row[] | undefined {
    const rows = unlessDamaged(() => [this.#prepared(this.#from, sql).get(...values) ?? []].flat())
    // A statement that has failed would report that failure once more when it is next reset.
    if (!rows) this.#statements.delete(sql)
    return rows
  }

  #insert(table: string, row: Record<string, Row[string] | bigint>) {
    const values = Object.values(row)
    const sql = `INSERT OR IGNORE INTO ${table} (${Object.keys(row).join()}) VALUES (${values.map(() => '?').join()})`
    this.#prepared(this.#to, sql).run(...values)
  }

  #prepared(db: DatabaseSyncInstance, sql: string) {
    if (!this.#statements.has(sql)) this.#statements.set(sql, db.prepare(sql))
    return this.#statements.get(sql)!
  }
}

/** Makes `file`, in the same format as `from`. Sessions that were being deleted are left out. */
function salvage(from: DatabaseSyncInstance, file: string): Salvaged {
  // Otherwise SQLite would read nothing at all of a file that is cut short.
  from.exec('PRAGMA writable_schema = ON')
  const format = Number(from.prepare('PRAGMA user_version').get().user_version)
  if (format > MIGRATIONS.length) throw new Error('The database was written by a newer Holdfast. Repair it with that.')
  createFile(file, MIGRATIONS.slice(0, format || undefined))
  const to = new DatabaseSync(file)
  try {
    to.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; BEGIN')
    const job = new Salvage(from, to)
    job.run()
    to.exec('COMMIT')
    return job.result
  } finally {
    to.close()
  }
}

/** `oldCopy` is where the damaged database is now. There is none if the database was sound. */
export type Repaired = Salvaged & Contents & { oldCopy?: string }

/** The folder has a database at every moment, or the next start would make an empty one. */
async function putInPlace(draft: string, data: string) {
  verifyDatabase(draft)
  await releaseClosedDatabases()
  const oldCopy = prepareOldCopy(data, 'repair')
  mkdirSync(oldCopy, { mode: 0o700 })
  linkSync(join(data, DATABASE), join(oldCopy, DATABASE))
  moveAll([`${DATABASE}-wal`, `${DATABASE}-shm`], data, oldCopy)
  renameSync(join(draft, DATABASE), join(data, DATABASE))
  return oldCopy
}

/** For the holder of the folder's lock. It builds the new database in `draft`. */
export async function repairData(data: string, draft: string): Promise<Repaired> {
  const salvaged = unlessDamaged(() => reading(data, (db) => salvage(db, join(draft, DATABASE))))
  if (!salvaged)
    throw new Error(`The start of ${join(data, DATABASE)} is damaged, so nothing in it can be found. Restore a backup.`)
  const lost = salvaged.losses.length + salvaged.lostSessions + salvaged.tables.length
  const isSound = lost === 0 && unlessDamaged(() => verifyDatabase(data)) !== undefined
  const oldCopy = isSound ? undefined : await putInPlace(draft, data)
  return { ...salvaged, oldCopy, missingFiles: missingFiles(data) }
}
