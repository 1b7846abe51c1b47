import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'
import { writeFileSync } from 'node:fs'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { LogMark } from '../transcript-storage/sessions.ts'
import { gramsOf } from './grams.ts'
import { fold, passagesOf, textOf } from './text.ts'

/** Raise it with any change to the tables or to how text is cut and folded. A file of another format is built afresh. */
const FORMAT = 3
/** It has the same tables, but kept traces of what was taken out. It is used until one of its sessions is deleted. */
const FORMAT_WITH_TRACES = 2
/** Deleting a passage costs about as much as indexing this many. */
const DELETION_COST = 4

// A passage's id is its session's serial << 32 | its number in that session. `grams` knows only which passages have
// a gram, not where, which keeps it small. So it gives candidates, and their text decides.
const TABLES = `
  CREATE TABLE sessions (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL, head INTEGER NOT NULL, bytes INTEGER NOT NULL,
    ts INTEGER NOT NULL, passages INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY, pos INTEGER NOT NULL, first INTEGER NOT NULL, type TEXT NOT NULL, ts INTEGER NOT NULL,
    key TEXT, text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX passages_by_key ON passages (key) WHERE key IS NOT NULL;
  CREATE VIRTUAL TABLE grams USING fts5(
    text, content = '', columnsize = 0, detail = none, tokenize = ascii
  );
  INSERT INTO grams (grams, rank) VALUES ('secure-delete', 1);
  -- It has a row while the file waits to be rewritten.
  CREATE TABLE erased (due INTEGER PRIMARY KEY) STRICT;
  PRAGMA user_version = ${FORMAT}`

const COLUMNS = 'p.id >> 32 AS serial, p.id & 0xffffffff AS number, pos, first, type, ts, p.text'
const between = (id: string) => `${id} >= ?1 << 32 AND ${id} < (?2 << 32) + ?3 ORDER BY ${id} DESC`
const ALL = `SELECT ${COLUMNS} FROM passages p WHERE ${between('id')}`
const LIKELY = `SELECT ${COLUMNS} FROM grams t CROSS JOIN passages p ON p.id = t.rowid
                WHERE grams MATCH ?4 AND ${between('t.rowid')}`

/** How far the index has followed a log. `ts` is that of the event at `head`. */
export interface Indexed extends LogMark {
  ts: number
  passages: number
}

/** A place in the order of results. What is still to come is below it. */
export interface Place {
  serial: number
  number: number
}

export interface Passage extends Place {
  pos: number
  /** The number of its event's first passage. */
  first: number
  type: string
  ts: number
  text: string
}

/** The name by which a later event can take this one out of the conversation. */
function keyOf(event: LoggedEvent) {
  if (event.type === 'message_queued') return `queued ${event.id}`
  const retractable = ['assistant_text', 'thinking', 'tool_call', 'tool_result'].includes(event.type)
  return retractable && 'id' in event ? `block ${event.id}` : undefined
}

function keysEndedBy(event: LoggedEvent): string[] {
  if (event.type === 'user_message' || event.type === 'message_cancelled') return [`queued ${event.id}`]
  return event.type === 'retracted' ? event.ids.map((id) => `block ${id}`) : []
}

/** One file of the index, with the text of a few sessions. */
export class Shard {
  readonly #db: DatabaseSyncInstance
  readonly #keepsTraces: boolean
  readonly #statements = new Map<string, StatementSyncInstance>()

  constructor(file: string) {
    writeFileSync(file, '', { mode: 0o600, flag: 'a' })
    this.#db = new DatabaseSync(file)
    try {
      this.#db.exec(
        'PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON',
      )
      const format = this.#sql('PRAGMA user_version').get().user_version
      this.#keepsTraces = format === FORMAT_WITH_TRACES
      if (format === 0) this.#db.exec(`PRAGMA auto_vacuum = FULL; BEGIN; ${TABLES}; COMMIT`)
      else if (format !== FORMAT && !this.#keepsTraces) throw new Error(`${file} has format ${format}`)
    } catch (error) {
      this.close()
      throw error
    }
  }

  sessions(): Indexed[] {
    return this.#sql('SELECT * FROM sessions').all()
  }

  session(serial: number): Indexed | undefined {
    return this.#sql('SELECT * FROM sessions WHERE serial = ?').get(serial)
  }

  /** Adds the events that follow what it has of this log, all or none, and returns its new head. */
  add(log: LogMark, events: Iterable<LoggedEvent>) {
    const { serial, id } = log
    let { head = 0, ts = 0, passages = 0 } = this.session(serial) ?? {}
    const stored = (key: string) => JSON.stringify([serial, key])
    this.#db.exec('BEGIN')
    for (const event of events) {
      for (const key of keysEndedBy(event)) this.#remove('key = ?', stored(key))
      const key = keyOf(event)
      const fields = [event.pos, passages, event.type, event.at ?? event.ts, key ? stored(key) : null]
      // Results are read from the highest id down, and an event's earliest match is the one to show.
      for (const text of passagesOf(textOf(event)).reverse()) {
        const id = (BigInt(serial) << 32n) | BigInt(passages++)
        this.#sql('INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)').run(id, ...fields, text)
        this.#sql('INSERT INTO grams (rowid, text) VALUES (?, ?)').run(id, gramsOf(fold(text)))
      }
      head = event.pos
      ts = event.ts
    }
    const bytes = head === log.head ? log.bytes : 0
    this.#sql('REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)').run(serial, id, head, bytes, ts, passages)
    this.#db.exec('COMMIT')
    return head
  }

  /** False if emptying the whole file is the better way to erase this session: the rest is quicker to index again. */
  canErase(serial: number) {
    const sql = 'SELECT total(passages) FILTER (WHERE serial = ?) AS own, total(passages) AS every FROM sessions'
    const { own, every } = this.#sql(sql).get(serial)
    return !this.#keepsTraces && own * DELETION_COST < every - own
  }

  /** Overwrites a session's passages until `deadline`. True once nothing of it is left. */
  erase(serial: number, deadline: number) {
    const some = 'id IN (SELECT id FROM passages WHERE id BETWEEN ?1 << 32 AND ?1 << 32 | 0xffffffff LIMIT 50)'
    let done = false
    this.#db.exec('BEGIN; INSERT OR IGNORE INTO erased VALUES (1)')
    do done = this.#remove(some, serial) === 0
    while (!done && performance.now() < deadline)
    if (done) this.#sql('DELETE FROM sessions WHERE serial = ?').run(serial)
    this.#db.exec('COMMIT')
    return done
  }

  /** Clears the copies that moving rows has left in unused parts of pages, if a session was erased since the last time. */
  vacuum() {
    if (this.#keepsTraces || !this.#sql('SELECT due FROM erased').get()) return
    this.#db.exec(`INSERT INTO grams (grams) VALUES ('optimize'); VACUUM; DELETE FROM erased`)
  }

  /** The passages that fit an FTS5 query, or all if it is empty: from below a place down to the session `oldest`. */
  candidates(query: string, below: Place, oldest: number): Iterable<Passage> {
    const range = [oldest, below.serial, below.number]
    return query ? this.#sql(LIKELY).iterate(...range, query) : this.#sql(ALL).iterate(...range)
  }

  /** The driver really closes only once its statements are collected, so no lock may be left. */
  close() {
    if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    this.#db.close()
  }

  /** `grams` keeps no text, so it must be told again what a passage had. Returns how many were removed. */
  #remove(condition: string, value: string | number) {
    const removed = this.#sql(
      `DELETE FROM passages WHERE ${condition} RETURNING id >> 32 AS serial, id & 0xffffffff AS number, text`,
    ).all(value)
    const forget = this.#sql(`INSERT INTO grams (grams, rowid, text) VALUES ('delete', ? << 32 | ?, ?)`)
    // FTS5 writes out its changes whenever an id is lower than the one before.
    for (const { serial, number, text } of removed.sort((a, b) => a.number - b.number))
      forget.run(serial, number, gramsOf(fold(text)))
    return removed.length
  }

  #sql(sql: string) {
    let statement = this.#statements.get(sql)
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)))
    return statement
  }
}
