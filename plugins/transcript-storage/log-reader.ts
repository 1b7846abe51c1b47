import type { Readable } from 'node:stream'
import { isUtf8 } from 'node:buffer'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { BlobInfo } from '../../schemas/http.ts'
import { MAX_WHOLE_EVENT_BYTES } from '../../schemas/limits.ts'
import { toJson } from '../../lib/text.ts'
import { mayBeShortened } from './shorten.ts'

/** One logged event as UTF-8 JSON. Replay passes it on to clients unparsed. */
export type Entry = Uint8Array

const decoder = new TextDecoder()

export const parseEntry = (entry: Entry): LoggedEvent => JSON.parse(decoder.decode(entry))

/** Whether stored JSON has bytes that no JSON has. SQLite has no checksums, so a page can be wiped unnoticed. */
export const isGarbled = (json: Uint8Array) =>
  Buffer.from(json.buffer, json.byteOffset, json.length).includes(0) || !isUtf8(json)

/** Positions `from` to `to`, both included, read in that direction until `bytes` is used up. `from` is in the log. */
export interface Span {
  from: number
  to: number
  bytes: number
}

/** Positions `from` to `to`, both included, in pages of about `bytes`. It is empty if `to` lies the other way. */
export interface Walk {
  from: number
  to: number
  backwards?: boolean
  bytes?: number
}

const PAGE_BYTES = 64 * 1024

/** The newest `limit` of the positions before `before`. */
export interface MessageRange {
  before: number
  limit: number
}

export type BlobRef = Pick<BlobInfo, 'blob' | 'bytes'>

export interface BlobReader {
  /** What was stored under this id, whatever has become of its content. */
  recorded(session: string, blob: string): Promise<BlobInfo | undefined>
  /** Whether all of its content is there. */
  has(session: string, blob: BlobRef): Promise<boolean>
  /** The bytes of a small blob, or a stream of a large one. */
  content(session: string, blob: BlobRef): Promise<Uint8Array | Readable>
}

const markMissing = (event: LoggedEvent) => ({
  ...event,
  full: event.full && { ...event.full, missing: true as const },
})

/** Reads sessions' logs. A database supplies the abstract methods, and the rest is built on them. */
export abstract class LogReader {
  readonly #blobs: BlobReader
  /** While anyone holds an entry's whole form, the next reader gets the very same one, which caches rely on. */
  readonly #wholes = new WeakMap<Entry, WeakRef<Entry>>()

  constructor(blobs: BlobReader) {
    this.#blobs = blobs
  }

  /** A span's entries in the order of reading: always the first, then as many as fit. */
  abstract read(id: string, span: Span): Promise<Entry[]>

  /** How many entries `read` would give, without reading them. */
  abstract count(id: string, span: Span): Promise<number>

  /** The oldest position that a replay may start from, going back from `from` no further than `to` or `bytes`. */
  abstract reach(id: string, span: Span): Promise<number>

  /**
   * The `user_message` events, newest first, from an index. An event whose data looks like one may be among them. As in
   * `read`, a notice stands for one that is damaged.
   */
  abstract messages(id: string, which: MessageRange): Promise<Entry[]>

  /** Each page is read only when it is asked for. */
  async *pages(id: string, { from, to, backwards, bytes = PAGE_BYTES }: Walk): AsyncGenerator<Entry[]> {
    while (backwards ? from >= to : from <= to) {
      const page = await this.read(id, { from, to, bytes })
      if (page.length === 0) throw new Error(`The log of ${id} has no event ${from}`)
      from += backwards ? -page.length : page.length
      yield page
    }
  }

  /** As `pages`, with a pause for other work after each, for a reader that waits for nothing else. */
  async *scan(id: string, walk: Walk): AsyncGenerator<Entry[]> {
    for await (const page of this.pages(id, walk)) {
      yield page
      await nextTick()
    }
  }

  /** As `scan`, one parsed event at a time. */
  async *events(id: string, walk: Walk): AsyncGenerator<LoggedEvent> {
    for await (const page of this.scan(id, walk)) for (const entry of page) yield parseEntry(entry)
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
    const original = await this.original(id, full)
    return original ? { ...logged, ...parseEntry(original) } : markMissing(event)
  }

  /** The JSON of an event from before it was shortened or amended, unless that is lost. The caller owns its memory. */
  async original(id: string, full: BlobRef): Promise<Entry | undefined> {
    if (!(await this.#blobs.has(id, full))) return undefined
    const content = await this.#blobs.content(id, full)
    const json = content instanceof Uint8Array ? content : Buffer.concat(await content.toArray())
    return isGarbled(json) ? undefined : json
  }

  async #unshorten(id: string, entry: Entry) {
    const event = parseEntry(entry)
    const { full } = event
    if (!full) return entry
    const staysShort = full.bytes > MAX_WHOLE_EVENT_BYTES || 'stamp' in event
    if (staysShort && (await this.#blobs.has(id, full))) return entry
    const whole = await this.original(id, full)
    if (!whole) return Buffer.from(toJson(markMissing(event)))
    this.#wholes.set(entry, new WeakRef(whole))
    return whole
  }
}
