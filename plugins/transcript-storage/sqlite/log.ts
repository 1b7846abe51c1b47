import { setImmediate as nextTick } from 'node:timers/promises'
import type { Ack } from '../../../schemas/frames.ts'
import { unlessDamaged } from '../../../lib/node/disk-errors.ts'
import { notice } from '../../../lib/notices.ts'
import { toJson } from '../../../lib/text.ts'
import { isGarbled, LogReader, type BlobReader, type Entry, type MessageRange, type Span } from '../log-reader.ts'
import type { Rings } from '../ring.ts'
import type { LogLookups } from '../storage.ts'
import type { Database } from './database.ts'
import { sessionNumber } from './sessions.ts'

/** A ring is refilled this much at a time, with a pause for other work. */
const REFILL_BYTES = 256 * 1024

/** Accepts entries until `bytes` is used up, and always the first. */
function roomFor(bytes: number): Fits {
  let first = true
  return (size) => {
    const fits = (bytes -= size) >= 0 || first
    first = false
    return fits
  }
}

/** Called with each entry's size in turn. Reading stops at the first false. */
type Fits = (size: number) => boolean

// A row costs many times more on its way through the driver than inside SQLite, so rows are read joined. An aggregate
// takes the rows of a subquery in that subquery's order.
const RANGE = 'FROM events WHERE id BETWEEN ?1 << 32 | min(?2, ?3) AND ?1 << 32 | max(?2, ?3) ORDER BY id'
const SIZES = `SELECT json_group_array(size) AS value FROM (SELECT octet_length(json) AS size ${RANGE})`
const JOINED = `SELECT CAST(group_concat(json, '') AS BLOB) AS value FROM (SELECT json ${RANGE})`
const SLICE_ROWS = 100
const ONE = 'SELECT CAST(json AS BLOB) AS value FROM events WHERE id = ? << 32 | ?'
const MESSAGE_MARK = '"type":"user_message"'
const MESSAGES = `FROM events INDEXED BY events_messages
  WHERE instr(json, '${MESSAGE_MARK}') AND id > ?1 << 32 AND id < ?1 << 32 | ?2 ORDER BY id DESC LIMIT ?3`

/** The slow way, around damage: each row by itself, ascending, with a notice for one that cannot be read, so the log has no gap. */
function oneByOne(db: Database, n: number, from: number, to: number): Entry[] {
  const sql = `SELECT session ->> 'createdAt' AS ts, session ->> 'head' AS head FROM sessions WHERE n = ?`
  const { ts, head } = db.get<{ ts: number; head: number }>(sql, n)!
  const entries: Entry[] = []
  for (let pos = Math.min(from, to); pos <= Math.min(Math.max(from, to), head); pos++) {
    const entry = unlessDamaged(() => db.get<{ value: Uint8Array }>(ONE, n, pos))?.value
    entries.push(entry && !isGarbled(entry) ? entry : Buffer.from(toJson({ pos, ts, ...notice('event_damaged', {}) })))
  }
  return entries
}

/** The sizes of session `n`'s entries from `from` towards `to`, for as long as they fit. */
function storedSizes(db: Database, n: number, from: number, to: number, fits: Fits): number[] {
  const step = to < from ? -1 : 1
  const taken: number[] = []
  for (let left = Math.abs(to - from) + 1; left > 0; left -= SLICE_ROWS, from += step * SLICE_ROWS) {
    const last = from + step * (Math.min(left, SLICE_ROWS) - 1)
    const sizes: number[] =
      unlessDamaged(() => JSON.parse(db.get<{ value: string }>(SIZES, n, from, last)!.value)) ??
      oneByOne(db, n, from, last).map((entry) => entry.length)
    for (const size of step < 0 ? sizes.reverse() : sizes) {
      if (!fits(size)) return taken
      taken.push(size)
    }
    if (sizes.length < SLICE_ROWS) break
  }
  return taken
}

/** Those entries themselves. They share their memory, so copy one to keep it. */
function storedEntries(db: Database, id: string, from: number, to: number, fits: Fits): Entry[] {
  const n = sessionNumber(db, id)
  const sizes = storedSizes(db, n, from, to, fits)
  if (sizes.length === 0) return []
  const last = to < from ? from - sizes.length + 1 : from + sizes.length - 1
  const joined = unlessDamaged(() => db.get<{ value: Uint8Array }>(JOINED, n, from, last)!.value)
  if (joined?.length !== sizes.reduce((sum, size) => sum + size) || isGarbled(joined)) {
    const entries = oneByOne(db, n, from, last)
    return to < from ? entries.reverse() : entries
  }
  let at = to < from ? joined.length : 0
  return sizes.map((size) => (to < from ? joined.subarray((at -= size), at + size) : joined.subarray(at, (at += size))))
}

/** Reads from a session's ring as far as that reaches, and from the file beyond it. */
export class SqliteLog extends LogReader implements LogLookups {
  readonly #db: Database
  readonly #rings: Rings

  constructor(db: Database, blobs: BlobReader, rings: Rings) {
    super(blobs)
    this.#db = db
    this.#rings = rings
  }

  async read(id: string, { from, to, bytes }: Span): Promise<Entry[]> {
    const entries: Entry[] = []
    const fits = roomFor(bytes)
    const step = to < from ? -1 : 1
    const ring = this.#rings.peek(id)
    for (let pos = from; pos !== to + step; pos += step) {
      const entry = ring?.get(pos)
      if (!entry) return entries.concat(storedEntries(this.#db, id, pos, to, fits))
      if (!fits(entry.length)) break
      entries.push(entry)
    }
    return entries
  }

  async count(id: string, { from, to, bytes }: Span): Promise<number> {
    return storedSizes(this.#db, sessionNumber(this.#db, id), from, to, roomFor(bytes)).length
  }

  /** A replay goes as far back as the ring, which is refilled for it. The event at `from` always counts as reached. */
  async reach(id: string, { from, to, bytes }: Span): Promise<number> {
    const ring = this.#rings.open(id, () => this.#head(id))
    let next = from
    const fits = roomFor(bytes)
    const take = (entry: Entry) => fits(entry.length) && next-- > 0
    while (next >= to && this.#rings.peek(id) === ring) {
      for (let entry; next >= to && (entry = ring.get(next));) if (!take(entry)) return next + 1
      if (next < to || next !== ring.first - 1) break
      const inSlice = roomFor(Math.min(bytes, REFILL_BYTES))
      const older = storedEntries(this.#db, id, next, to, (size) => inSlice(size) && ring.hasRoomFor(size))
      const goal = next - older.length
      this.#rings.update(id, () => older.every((entry) => ring.prepend(new Uint8Array(entry)) && take(entry)))
      if (older.length === 0 || next > goal) break
      await nextTick()
    }
    return Math.min(next + 1, from)
  }

  async messages(id: string, { before, limit }: MessageRange): Promise<Entry[]> {
    const n = sessionNumber(this.#db, id)
    const select = <Value>(column: string) =>
      unlessDamaged(() =>
        this.#db.all<{ value: Value }>(`SELECT ${column} AS value ${MESSAGES}`, n, before, limit),
      )?.map(({ value }) => value)

    const entries = select<Entry>('CAST(json AS BLOB)')
    if (entries && !entries.some(isGarbled)) return entries
    // The positions come from the index alone. If that is what is damaged, the log itself is searched.
    const positions = select<number>('id - (?1 << 32)')
    return positions?.flatMap((pos) => oneByOne(this.#db, n, pos, pos)) ?? this.#findMessages(id, { before, limit })
  }

  async receipt(id: string, commandId: string): Promise<Ack | undefined> {
    const sql = 'SELECT event_pos AS pos FROM receipts WHERE session = ? AND id = ?'
    const row = this.#db.get<{ pos: number | null }>(sql, sessionNumber(this.#db, id), toJson(commandId))
    return row && { type: 'ack', id: commandId, eventPos: row.pos ?? undefined }
  }

  async known(id: string, keys: string[]): Promise<Set<string>> {
    if (keys.length === 0) return new Set()
    const sql = 'SELECT j.key AS i FROM json_each(?2) j CROSS JOIN source_keys k ON k.session = ?1 AND k.key = j.value'
    const found = this.#db.all<{ i: number }>(sql, sessionNumber(this.#db, id), JSON.stringify(keys.map(toJson)))
    return new Set(found.map(({ i }) => keys[i]!))
  }

  async sourceKeys(id: string) {
    const sql = 'SELECT key, pos FROM source_keys WHERE session = ? AND key > ? ORDER BY key LIMIT 2000'
    const keys = new Map<string, number | undefined>()
    for (let after: string | undefined = ''; after !== undefined; await nextTick()) {
      const rows: { key: string; pos: number | null }[] = this.#db.all(sql, sessionNumber(this.#db, id), after)
      for (const { key, pos } of rows) keys.set(JSON.parse(key), pos ?? undefined)
      after = rows.at(-1)?.key
    }
    return keys
  }

  release(id: string) {
    this.#rings.drop(id)
  }

  async #findMessages(id: string, { before, limit }: MessageRange) {
    const found: Entry[] = []
    for await (const page of this.scan(id, { from: before - 1, to: 1, backwards: true })) {
      found.push(...page.map((entry) => Buffer.from(entry)).filter((entry) => entry.includes(MESSAGE_MARK)))
      if (found.length >= limit) break
    }
    return found.slice(0, limit)
  }

  #head(id: string) {
    const sql = `SELECT session ->> 'head' AS head FROM sessions WHERE n = ?`
    return this.#db.get<{ head: number }>(sql, sessionNumber(this.#db, id))!.head
  }
}
