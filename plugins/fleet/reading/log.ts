import { LRUCache } from 'lru-cache'
import { Readable } from 'node:stream'
import type { BlobInfo } from '../../../schemas/http.ts'
import {
  LogReader,
  type BlobReader,
  type Entry,
  type MessageRange,
  type RingCaps,
  type Span,
} from '../../transcript-storage/index.ts'
import type { Query } from '../connection.ts'
import { notCopied } from '../problems.ts'

/** Finds a session's copy, or throws `session_not_found`. */
export type Locate = (id: string) => { key: string; head: number; machine: string }

/** The events from `$2` towards `$3` that fit in `$4` bytes. It walks the index, so it never reads past the last. */
const SPAN = `
  WITH RECURSIVE span AS (
    SELECT pos, json, octet_length(json)::bigint AS used FROM events WHERE session = $1 AND pos = $2
    UNION ALL
    SELECT e.pos, e.json, used + octet_length(e.json) FROM span,
      LATERAL (SELECT pos, json FROM events WHERE session = $1 AND pos = span.pos + sign($3 - $2)::integer LIMIT 1) e
    WHERE span.pos <> $3::integer AND used + octet_length(e.json) <= $4)`

/** Entries that were joined with line breaks, which JSON does not have. */
export const entriesOf = (lines: string | null): Entry[] => lines?.split('\n').map((line) => Buffer.from(line)) ?? []

const MAX_SCREEN_BYTES = 256 * 1024

/** What a short replay needs of a session at one head: its first event, and those from `oldest` to its head. */
interface FirstScreen {
  asked: string
  anchor: Entry
  oldest: number
  entries: Entry[]
}

export class PostgresLog extends LogReader {
  readonly #query: Query
  readonly #locate: Locate
  readonly #ring: RingCaps
  /** By key and head. `reach` reads a short replay whole, which saves the round trips that would follow. */
  readonly #screens = new LRUCache<string, FirstScreen>({ max: 32, ttl: 60_000, ttlAutopurge: true })

  constructor(query: Query, locate: Locate, blobs: BlobReader, ring: RingCaps) {
    super(blobs)
    this.#query = query
    this.#locate = locate
    this.#ring = ring
  }

  async read(id: string, span: Span) {
    const { key, head } = this.#locate(id)
    const { from, to, bytes } = span
    const screen = this.#screens.get(`${key} ${head}`)
    if (screen && from === 1 && to === 1) return [screen.anchor]
    if (!screen || from < screen.oldest || to < from) return this.#stored(id, span)
    let left = bytes
    const entries = screen.entries.slice(from - screen.oldest, to - screen.oldest + 1)
    return entries.filter((entry, i) => (left -= entry.length) >= 0 || i === 0)
  }

  async count(id: string, span: Span) {
    return (await this.#select<number>('nullif(count(*), 0)', id, span)) ?? 0
  }

  /** A replay goes as far back as this server's ring would. */
  async reach(id: string, { from, to, bytes }: Span) {
    // A session that its owner has yet to make has no event.
    if (from < to) return Math.max(from, 1)
    const span = { from, to: Math.max(to, from - this.#ring.events + 1), bytes: Math.min(bytes, this.#ring.bytes) }
    const { key, head } = this.#locate(id)
    if (span.bytes > MAX_SCREEN_BYTES || from !== head) return from + 1 - (await this.count(id, span))

    const asked = `${span.to} ${span.bytes}`
    const known = this.#screens.get(`${key} ${head}`)
    if (known?.asked === asked) return known.oldest
    const [entries, [anchor]] = await Promise.all([this.#stored(id, span), this.read(id, { from: 1, to: 1, bytes: 0 })])
    const oldest = from + 1 - entries.length
    this.#screens.set(`${key} ${head}`, { asked, oldest, anchor: anchor!, entries: entries.reverse() })
    return oldest
  }

  async #stored(id: string, span: Span) {
    return entriesOf(await this.#select<string>(`string_agg(json, E'\\n' ORDER BY used)`, id, span))
  }

  async messages(id: string, { before, limit }: MessageRange) {
    const { key, head } = this.#locate(id)
    const sql = `SELECT json FROM events WHERE session = $1 AND pos < $2 AND strpos(json, '"type":"user_message"') > 0
      ORDER BY pos DESC LIMIT $3`
    const rows = await this.#query<{ json: string }>(sql, [key, Math.min(before, head + 1), limit])
    return rows.map(({ json }) => Buffer.from(json))
  }

  async #select<Value>(value: string, id: string, { from, to, bytes }: Span) {
    const { key, head, machine } = this.#locate(id)
    // Events past the head are staged, and their blobs may not be there.
    if (from < 1 || from > head) return null
    const span = [key, from, Math.max(1, Math.min(to, head)), Math.min(bytes, Number.MAX_SAFE_INTEGER)]
    const [row] = await this.#query<{ value: Value | null }>(`${SPAN} SELECT ${value} AS value FROM span`, span)
    if (row!.value === null) throw notCopied(machine)
    return row!.value
  }
}

/** A blob of a copy (`$1`), or else an upload that waits for the session's (`$3`) machine. */
const BLOB = `
  SELECT id AS blob, mime, bytes, lost, NULL::uuid AS upload FROM blobs WHERE session = $1 AND id = $2
  UNION ALL
  SELECT blob, mime, (SELECT sum(octet_length(bytes)) FROM uploads WHERE id = u.id), false, id
  FROM uploads u WHERE session = $3 AND blob = $2
  ORDER BY lost, upload NULLS FIRST LIMIT 1`

export function postgresBlobs(query: Query, locate: Locate): BlobReader {
  async function rowOf(id: string, blob: string) {
    type Row = BlobInfo & { lost: boolean; upload: string | null }
    return blob.includes('\0') ? undefined : (await query<Row>(BLOB, [locate(id).key, blob, id]))[0]
  }

  async function* pieces(id: string, blob: string, bytes: number) {
    const { key, machine } = locate(id)
    const upload = (await rowOf(id, blob))?.upload
    for (let start = 0, index = 0; start < bytes; index++) {
      const [piece] = await (upload
        ? query<{ data: Buffer }>('SELECT bytes AS data FROM uploads WHERE id = $1 AND piece = $2', [upload, index])
        : query<{ data: Buffer }>('SELECT data FROM blob_pieces WHERE session = $1 AND blob = $2 AND start = $3', [
            key,
            blob,
            start,
          ]))
      if (!piece) throw notCopied(machine)
      start += piece.data.length
      yield piece.data
    }
  }

  return {
    async recorded(id, blob) {
      const row = await rowOf(id, blob)
      return row && { blob, mime: row.mime, bytes: row.bytes }
    },
    has: async (id, { blob }) => (await rowOf(id, blob))?.lost === false,
    content: async (id, { blob, bytes }) => Readable.from(pieces(id, blob, bytes), { objectMode: false }),
  }
}
