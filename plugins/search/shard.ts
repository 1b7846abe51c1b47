import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'
import { writeFileSync } from 'node:fs'
import type { LoggedEvent } from '../../schemas/events.ts'
import { keysHiddenBy, visibilityKey } from '../../lib/visibility.ts'
import { timeOf } from '../../lib/turns.ts'
import type { LogMark } from '../transcript-storage/index.ts'
import { gramsOf } from './grams.ts'
import { fold, passagesOf } from './text.ts'

/** Raise it with any change to the tables or to how text is cut and folded. A file of another format is built afresh. */
const FORMAT = 8

/** For each open file. */
const CACHE_KB = { reading: 32, writing: 256 }

const TABLES = `
  CREATE TABLE sessions (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL, head INTEGER NOT NULL, bytes INTEGER NOT NULL,
    ts INTEGER NOT NULL, passages INTEGER NOT NULL, merged INTEGER NOT NULL, part INTEGER NOT NULL
  ) STRICT;
  PRAGMA user_version = ${FORMAT}`

// A part is a set of tables, which share no page with another's. Text is erased by dropping its whole part, which
// overwrites it at the speed of the disk; FTS5's secure deletion of rows takes 60 times as long as indexing did.
// But each part costs memory, and a lookup in every search. So only a large session has a part of its own. The others
// share one with a few neighbours, which is little enough to build again after one of them is deleted.
const SMALL_BYTES = 2 * 2 ** 20
const NEIGHBOURS = 10
const ownPart = (serial: number) => 2 * serial + 1
const sharedPart = (serial: number) => 2 * Math.floor(serial / NEIGHBOURS)
const partFor = ({ serial, bytes }: LogMark) => (bytes > SMALL_BYTES ? ownPart(serial) : sharedPart(serial))

// A passage's id is its session's serial << 32 | its number in that session. `grams` knows only which passages have
// a gram, not where, which keeps it small. So it gives candidates, and their text decides.
const tablesOf = (part: number) => `
  CREATE TABLE IF NOT EXISTS passages${part} (
    id INTEGER PRIMARY KEY, pos INTEGER NOT NULL, first INTEGER NOT NULL, type TEXT NOT NULL, ts INTEGER NOT NULL,
    key TEXT, text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX IF NOT EXISTS keys${part} ON passages${part} (key) WHERE key IS NOT NULL;
  CREATE VIRTUAL TABLE IF NOT EXISTS grams${part} USING fts5(
    text, content = '', columnsize = 0, detail = none, tokenize = ascii
  )`

// FTS5 writes in segments, and each costs every search a lookup. They are merged once a part has grown by this
// factor, so that the work stays in proportion, and at most so many pages at a time, since other jobs wait.
const MERGE = { growth: 1.1, pages: 4000 }

/** As one value, since a row costs many times more on its way through the driver than inside SQLite. */
const SESSIONS = `SELECT json_group_array(json_array(serial, part, passages)) AS json
  FROM (SELECT * FROM sessions WHERE serial BETWEEN ? AND ? ORDER BY serial DESC)`
const COLUMNS = 'p.id >> 32 AS serial, p.id & 0xffffffff AS number, pos, first, type, ts, p.text'
const between = (id: string) => `${id} >= ?1 << 32 AND ${id} < (?2 << 32) + ?3 ORDER BY ${id} DESC`
const all = (part: number) => `SELECT ${COLUMNS} FROM passages${part} p WHERE ${between('id')}`
const likely = (part: number) => `
  SELECT ${COLUMNS} FROM grams${part} t CROSS JOIN passages${part} p ON p.id = t.rowid
  WHERE grams${part} MATCH ?4 AND ${between('t.rowid')}`

/** How far the index has followed a log. `ts` is that of the event at `head`. */
export interface Indexed extends LogMark {
  ts: number
  passages: number
  /** How many passages it had when its segments were last merged. */
  merged: number
  part: number
}

/** Whether a session has become too large to share a part. */
export const hasOutgrown = ({ part }: Indexed, log: LogMark) => part !== ownPart(log.serial) && part !== partFor(log)

/** A session's serial and a passage's number in it. Results come in descending order of these. */
export interface PassageId {
  serial: number
  number: number
}

export interface Passage extends PassageId {
  pos: number
  /** The number of its event's first passage. */
  first: number
  type: string
  ts: number
  text: string
}

/** Sessions of one part with no other between them, which are asked for together. */
export interface Run {
  part: number
  newest: number
  oldest: number
  passages: number
}

/** One file of the index, with the text of a few sessions. */
export class Shard {
  /** How many passages it has been given since it was opened. */
  added = 0
  readonly #db: DatabaseSyncInstance
  readonly #statements = new Map<string, StatementSyncInstance>()

  constructor(file: string, { readOnly = false } = {}) {
    if (!readOnly) writeFileSync(file, '', { mode: 0o600, flag: 'a' })
    this.#db = new DatabaseSync(file, { readOnly })
    try {
      this.#db.exec(`PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;
                     PRAGMA cache_size = -${readOnly ? CACHE_KB.reading : CACHE_KB.writing}`)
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

  idOf(serial: number): string {
    return this.#sql('SELECT id FROM sessions WHERE serial = ?').get(serial).id
  }

  /** Adds the events that follow what it has of this log, all or none, and returns its new head. */
  add(log: LogMark, events: Iterable<{ event: LoggedEvent; text: string }>, mustGiveUp: () => boolean) {
    const { serial, id } = log
    const known = this.session(serial)
    let { head = 0, ts = 0, passages = 0 } = known ?? {}
    const part = known?.part ?? partFor(log)
    const stored = (key: string) => JSON.stringify([serial, key])
    this.#db.exec('BEGIN')
    if (!known) this.#db.exec(tablesOf(part))
    const remove = this.#sql(`DELETE FROM passages${part} WHERE key = ?`)
    const addPassage = this.#sql(`INSERT INTO passages${part} VALUES (?, ?, ?, ?, ?, ?, ?)`)
    const addGrams = this.#sql(`INSERT INTO grams${part} (rowid, text) VALUES (?, ?)`)
    for (const { event, text: whole } of events) {
      for (const key of keysHiddenBy(event)) remove.run(stored(key))
      const key = visibilityKey(event)
      const fields = [event.pos, passages, event.type, timeOf(event), key ? stored(key) : null]
      // Results are read from the highest number down, and an event's earliest match is the one to show.
      for (const text of passagesOf(whole).reverse()) {
        if (mustGiveUp()) {
          this.#db.exec('ROLLBACK')
          return known?.head ?? 0
        }
        const passage = (BigInt(serial) << 32n) | BigInt(passages++)
        this.added++
        addPassage.run(passage, ...fields, text)
        addGrams.run(passage, gramsOf(fold(text)))
      }
      head = event.pos
      ts = event.ts
    }
    const bytes = head === log.head ? log.bytes : 0
    this.#sql('REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)').run(
      serial,
      id,
      head,
      bytes,
      ts,
      passages,
      known?.merged ?? 0,
      part,
    )
    if (head === log.head) this.#mergeIfGrown(part)
    this.#db.exec('COMMIT')
    return head
  }

  #mergeIfGrown(part: number) {
    const sql = 'SELECT total(passages) > total(merged) * ? AS grown FROM sessions WHERE part = ?'
    if (!this.#sql(sql).get(MERGE.growth, part).grown) return
    this.#db.exec(`INSERT INTO grams${part} (grams${part}, rank) VALUES ('merge', -${MERGE.pages});
                   UPDATE sessions SET merged = passages WHERE part = ${part}`)
  }

  /** The sessions that share its part go with it, and must be indexed again. */
  erase(serial: number) {
    const part = this.session(serial)?.part
    if (part === undefined) return
    this.#db.exec(`BEGIN; DROP TABLE grams${part}; DROP TABLE passages${part};
                   DELETE FROM sessions WHERE part = ${part}; COMMIT`)
  }

  /** Runs many reads under one lock, since taking it costs as much as a lookup. */
  reading<Result>(read: () => Result) {
    this.#db.exec('BEGIN')
    const result = read()
    this.#db.exec('COMMIT')
    return result
  }

  /** Its sessions from the serial `newest` down to `oldest`. */
  runs(newest: number, oldest: number): Run[] {
    const runs: Run[] = []
    for (const [serial, part, passages] of JSON.parse(this.#sql(SESSIONS).get(oldest, newest).json)) {
      const last = runs.at(-1)
      if (last && last.part === part) Object.assign(last, { oldest: serial, passages: last.passages + passages })
      else runs.push({ part, newest: serial, oldest: serial, passages })
    }
    return runs
  }

  /** A run's passages that fit an FTS5 query, or all if it is empty, from below a passage on. */
  candidates({ part, newest, oldest }: Run, query: string, below: PassageId): Iterable<Passage> {
    const range = below.serial > newest ? [oldest, newest + 1, 0] : [oldest, below.serial, below.number]
    return query ? this.#sql(likely(part)).iterate(...range, query) : this.#sql(all(part)).iterate(...range)
  }

  /** The driver really closes only once its statements are collected, so no lock may be left. */
  close() {
    if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    this.#statements.clear()
    this.#db.close()
  }

  #sql(sql: string) {
    let statement = this.#statements.get(sql)
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)))
    return statement
  }
}
