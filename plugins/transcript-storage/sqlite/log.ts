import { setImmediate as nextTick } from 'node:timers/promises'
import type { Ack } from '../../../schemas/frames.ts'
import { toJson } from '../../../lib/text.ts'
import type { Entry } from '../entry.ts'
import { LogReader, type BlobReader, type Span } from '../log-reader.ts'
import type { Rings } from '../ring.ts'
import type { LogLookups } from '../storage.ts'
import type { Database } from './database.ts'
import { sessionNumber } from './sessions.ts'
import { storedEntries, storedSizes, type Fits } from './stored-entries.ts'

/** A ring is refilled this much at a time, with a pause for other work. */
const REFILL_BYTES = 256 * 1024

/** There is always room for the first entry. */
function roomFor(bytes: number): Fits {
  let first = true
  return (size) => {
    const fits = (bytes -= size) >= 0 || first
    first = false
    return fits
  }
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
      if (!entry) return entries.concat(this.#stored(id, pos, to, fits))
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
      const older = this.#stored(id, next, to, (size) => inSlice(size) && ring.hasRoomFor(size))
      const goal = next - older.length
      this.#rings.update(id, () => older.every((entry) => ring.prepend(new Uint8Array(entry)) && take(entry)))
      if (older.length === 0 || next > goal) break
      await nextTick()
    }
    return Math.min(next + 1, from)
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

  /** It reads all of the session's keys. That is asked for too seldom to be worth an index that every commit pays for. */
  async agentKeyBefore(id: string, pos: number) {
    const sql = 'SELECT key, pos FROM source_keys WHERE session = ? AND pos < ? ORDER BY pos DESC LIMIT 1'
    const row = this.#db.get<{ key: string; pos: number }>(sql, sessionNumber(this.#db, id), pos)
    return row && { key: JSON.parse(row.key) as string, pos: row.pos }
  }

  release(id: string) {
    this.#rings.drop(id)
  }

  #stored(id: string, from: number, to: number, fits: Fits) {
    return storedEntries(this.#db, sessionNumber(this.#db, id), from, to, fits)
  }

  #head(id: string) {
    const sql = `SELECT session ->> 'head' AS head FROM sessions WHERE n = ?`
    return this.#db.get<{ head: number }>(sql, sessionNumber(this.#db, id))!.head
  }
}
