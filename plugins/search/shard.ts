import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'
import { writeFileSync } from 'node:fs'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { LogMark } from '../transcript-storage/sessions.ts'
import { gramsOf } from './grams.ts'
import { fold, passagesOf, textOf } from './text.ts'

/** Raise it with any change to the tables or to how text is cut and folded. A file of another format is built afresh. */
const FORMAT = 3

const TABLES = `
  CREATE TABLE sessions (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL, head INTEGER NOT NULL, bytes INTEGER NOT NULL,
    ts INTEGER NOT NULL, passages INTEGER NOT NULL
  ) STRICT;
  PRAGMA user_version = ${FORMAT}`

// Each session has tables of its own, which share no page with another's. Dropping them overwrites all of its text at
// the speed of the disk; FTS5's secure deletion from a shared table takes 60 times as long as indexing did.
// `grams` knows only which passages have a gram, not where, which keeps it small. So it gives candidates, and their
// text decides.
const tablesOf = (serial: number) => `
  CREATE TABLE passages${serial} (
    number INTEGER PRIMARY KEY, pos INTEGER NOT NULL, first INTEGER NOT NULL, type TEXT NOT NULL, ts INTEGER NOT NULL,
    key TEXT, text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX keys${serial} ON passages${serial} (key) WHERE key IS NOT NULL;
  CREATE VIRTUAL TABLE grams${serial} USING fts5(
    text, content = '', columnsize = 0, detail = none, tokenize = ascii
  )`

const columns = (serial: number) => `${serial} AS serial, number, pos, first, type, ts, p.text`
const all = (serial: number) =>
  `SELECT ${columns(serial)} FROM passages${serial} p WHERE number < ? ORDER BY number DESC`
const likely = (serial: number) => `
  SELECT ${columns(serial)} FROM grams${serial} t CROSS JOIN passages${serial} p ON number = t.rowid
  WHERE t.rowid < ? AND grams${serial} MATCH ? ORDER BY t.rowid DESC`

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
  readonly #statements = new Map<string, StatementSyncInstance>()

  constructor(file: string) {
    writeFileSync(file, '', { mode: 0o600, flag: 'a' })
    this.#db = new DatabaseSync(file)
    try {
      this.#db.exec(
        'PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON',
      )
      const format = this.#sql('PRAGMA user_version').get().user_version
      if (format === 0) this.#db.exec(`PRAGMA auto_vacuum = FULL; BEGIN; ${TABLES}; COMMIT`)
      else if (format !== FORMAT) throw new Error(`${file} has format ${format}`)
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
    const known = this.session(serial)
    let { head = 0, ts = 0, passages = 0 } = known ?? {}
    this.#db.exec('BEGIN')
    if (!known) this.#db.exec(tablesOf(serial))
    const remove = this.#db.prepare(`DELETE FROM passages${serial} WHERE key = ?`)
    const addPassage = this.#db.prepare(`INSERT INTO passages${serial} VALUES (?, ?, ?, ?, ?, ?, ?)`)
    const addGrams = this.#db.prepare(`INSERT INTO grams${serial} (rowid, text) VALUES (?, ?)`)
    for (const event of events) {
      for (const key of keysEndedBy(event)) remove.run(JSON.stringify(key))
      const key = keyOf(event)
      const fields = [event.pos, passages, event.type, event.at ?? event.ts, key ? JSON.stringify(key) : null]
      // Results are read from the highest number down, and an event's earliest match is the one to show.
      for (const text of passagesOf(textOf(event)).reverse()) {
        addPassage.run(passages, ...fields, text)
        addGrams.run(passages++, gramsOf(fold(text)))
      }
      head = event.pos
      ts = event.ts
    }
    const bytes = head === log.head ? log.bytes : 0
    this.#sql('REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)').run(serial, id, head, bytes, ts, passages)
    this.#db.exec('COMMIT')
    return head
  }

  erase(serial: number) {
    if (!this.session(serial)) return
    this.#db.exec(`BEGIN; DROP TABLE grams${serial}; DROP TABLE passages${serial};
                   DELETE FROM sessions WHERE serial = ${serial}; COMMIT`)
  }

  /** The passages that fit an FTS5 query, or all if it is empty: from below a place down to the session `oldest`. */
  *candidates(query: string, below: Place, oldest: number): Iterable<Passage> {
    const sql = 'SELECT serial, passages FROM sessions WHERE serial BETWEEN ? AND ? ORDER BY serial DESC'
    for (const { serial, passages } of this.#sql(sql).all(oldest, below.serial)) {
      const number = serial === below.serial ? below.number : passages
      yield* query ? this.#sql(likely(serial)).iterate(number, query) : this.#sql(all(serial)).iterate(number)
    }
  }

  /** The driver really closes only once its statements are collected, so no lock may be left. */
  close() {
    if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    this.#db.close()
  }

  #sql(sql: string) {
    let statement = this.#statements.get(sql)
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)))
    return statement
  }
}
