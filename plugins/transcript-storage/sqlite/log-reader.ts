import { readFile } from 'node:fs/promises'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { LoggedEvent } from '../../../schemas/events.ts'
import type { Ack } from '../../../schemas/frames.ts'
import { MAX_WHOLE_EVENT_BYTES } from '../../../schemas/limits.ts'
import { toJson } from '../../../lib/text.ts'
import type { Blobs } from './blobs.ts'
import { isGarbled } from './damaged-events.ts'
import type { Database } from './database.ts'
import type { Entry } from '../ring.ts'
import type { Rings } from '../rings.ts'
import { sessionNumber } from './sessions.ts'
import { markMissing, mayBeShortened } from '../shorten.ts'
import { storedEntries, storedSizes, type Fits } from './stored-entries.ts'

/** Positions `from` to `to`, both included, read in that direction until `bytes` is used up. `from` is in the log. */
export interface Span {
  from: number
  to: number
  bytes: number
}

/** A ring is refilled this much at a time, with a pause for other work. */
const REFILL_BYTES = 256 * 1024
const decoder = new TextDecoder()

/** Source keys as they are stored, in one value: an import has thousands to a commit. */
export const keyList = (keys: string[]) => JSON.stringify(keys.map(toJson))

export const parseEntry = (entry: Entry): LoggedEvent => JSON.parse(decoder.decode(entry))

/** There is always room for the first entry. */
function roomFor(bytes: number): Fits {
  let first = true
  return (size) => {
    const fits = (bytes -= size) >= 0 || first
    first = false
    return fits
  }
}

export class LogReader {
  readonly #db: Database
  readonly #blobs: Blobs
  readonly #rings: Rings
  /** While anyone holds an entry's whole form, the next reader gets the very same one, which caches rely on. */
  readonly #wholes = new WeakMap<Entry, WeakRef<Entry>>()

  constructor(db: Database, blobs: Blobs, rings: Rings) {
    this.#db = db
    this.#blobs = blobs
    this.#rings = rings
  }

  /** A span's entries in the order of reading: always the first, then as many as fit. */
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

  /** How many entries `read` would give, without reading them. */
  async count(id: string, { from, to, bytes }: Span): Promise<number> {
    return storedSizes(this.#db, sessionNumber(this.#db, id), from, to, roomFor(bytes)).length
  }

  /** An ascending span in pages of about `bytes`, each read only when it is asked for. */
  async *pages(id: string, { from, to, bytes }: Span): AsyncGenerator<Entry[]> {
    while (from <= to) {
      const page = await this.read(id, { from, to, bytes })
      if (page.length === 0) throw new Error(`The log of ${id} has no event ${from}`)
      from += page.length
      yield page
    }
  }

  /** As `pages`, but with shortened events whole, unless they are very large or have been amended. */
  async *wholePages(id: string, span: Span): AsyncGenerator<Entry[]> {
    let [entries, bytes] = [[] as Entry[], 0]
    for await (const page of this.pages(id, span)) {
      for (let entry of page) {
        if (mayBeShortened(entry)) entry = this.#wholes.get(entry)?.deref() ?? (await this.#unshorten(id, entry))
        entries.push(entry)
        if ((bytes += entry.length) < span.bytes) continue
        yield entries
        ;[entries, bytes] = [[], 0]
      }
    }
    if (entries.length > 0) yield entries
  }

  /** The event as it was logged. */
  async event(id: string, pos: number): Promise<LoggedEvent | undefined> {
    const [entry] = await this.read(id, { from: pos, to: pos, bytes: 0 })
    return entry && parseEntry(entry)
  }

  /** A logged event with nothing shortened, and with what was added to it later. If the rest is lost, it has `full.missing`. */
  async whole(id: string, event: LoggedEvent): Promise<LoggedEvent> {
    const { full, ...logged } = event
    if (!full) return event
    if (!this.#blobs.has(id, full)) return markMissing(event)
    const rest = await readFile(this.#blobs.path(id, full.blob))
    return isGarbled(rest) ? markMissing(event) : { ...logged, ...parseEntry(rest) }
  }

  /**
   * How far back from `from` the ring reaches, going no further than `to` or `bytes`. The ring is refilled that far.
   * The event at `from` always counts as reached.
   */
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

  /** The ack that a command with this id has had. */
  async receipt(id: string, commandId: string): Promise<Ack | undefined> {
    const sql = 'SELECT event_pos AS pos FROM receipts WHERE session = ? AND id = ?'
    const row = this.#db.get<{ pos: number | null }>(sql, sessionNumber(this.#db, id), toJson(commandId))
    return row && { type: 'ack', id: commandId, eventPos: row.pos ?? undefined }
  }

  /** Which of these source keys the log already has. */
  async known(id: string, keys: string[]): Promise<Set<string>> {
    if (keys.length === 0) return new Set()
    const sql = 'SELECT j.key AS i FROM json_each(?2) j CROSS JOIN source_keys k ON k.session = ?1 AND k.key = j.value'
    const found = this.#db.all<{ i: number }>(sql, sessionNumber(this.#db, id), keyList(keys))
    return new Set(found.map(({ i }) => keys[i]!))
  }

  /** Gives up the session's ring. */
  release(id: string) {
    this.#rings.drop(id)
  }

  async #unshorten(id: string, entry: Entry) {
    const event = parseEntry(entry)
    if (!event.full) return entry
    const missing = () => Buffer.from(toJson(markMissing(event)))
    if (!this.#blobs.has(id, event.full)) return missing()
    if (event.full.bytes > MAX_WHOLE_EVENT_BYTES || 'stamp' in event) return entry
    const whole = await this.#blobs.read(id, event.full.blob)
    if (isGarbled(whole)) return missing()
    this.#wholes.set(entry, new WeakRef(whole))
    return whole
  }

  #stored(id: string, from: number, to: number, fits: Fits) {
    return storedEntries(this.#db, sessionNumber(this.#db, id), from, to, fits)
  }

  #head(id: string) {
    const sql = `SELECT session ->> 'head' AS head FROM sessions WHERE n = ?`
    return this.#db.get<{ head: number }>(sql, sessionNumber(this.#db, id))!.head
  }
}
