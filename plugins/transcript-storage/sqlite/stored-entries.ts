// A row costs many times more on its way through the driver than inside SQLite, so rows are read joined. An aggregate
// takes the rows of a subquery in that subquery's order.
import { notice } from '../../../lib/notices.ts'
import { toJson } from '../../../lib/text.ts'
import type { Database } from './database.ts'
import { unlessDamaged } from '../../../lib/node/disk-errors.ts'
import { isGarbled, type Entry } from '../entry.ts'

/** Is asked about one entry's size after another, until it says no. */
export type Fits = (size: number) => boolean

const RANGE = 'FROM events WHERE id BETWEEN ?1 << 32 | min(?2, ?3) AND ?1 << 32 | max(?2, ?3) ORDER BY id'
const SIZES = `SELECT json_group_array(size) AS value FROM (SELECT octet_length(json) AS size ${RANGE})`
const JOINED = `SELECT CAST(group_concat(json, '') AS BLOB) AS value FROM (SELECT json ${RANGE})`
const SLICE_ROWS = 100
const ONE = 'SELECT CAST(json AS BLOB) AS value FROM events WHERE id = ? << 32 | ?'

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
export function storedSizes(db: Database, n: number, from: number, to: number, fits: Fits): number[] {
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
export function storedEntries(db: Database, n: number, from: number, to: number, fits: Fits): Entry[] {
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
