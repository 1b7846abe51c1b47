import type { SearchResult } from '../../schemas/search.ts'
import { ftsQuery } from './grams.ts'
import type { PassageId, Shard } from './shard.ts'
import { shardOf } from './shard-files.ts'
import type { Shards } from './shards.ts'
import { snippetOf } from './snippet.ts'

/** A search pauses after so long, so that other searches and deletions get their turn, and so that it can be given up. */
const SLICE_MS = 25

/** Where a search stands. `taken` counts the results that it has from the session `serial`. */
export interface Cursor extends PassageId {
  taken: number
}

export interface SearchJob {
  /** Folded. A passage must have them all. */
  terms: string[]
  from: Cursor
  /** The serial of the last session to look at. */
  oldest: number
  limit: number
  perSession: number
}

export interface Hit {
  result: Omit<SearchResult, 'title' | 'cwd'>
  after: Cursor
}

/** What a search finds before it pauses. `rest` is where to go on, unless nothing is left. */
export type Slice = { hits: Hit[]; rest?: Cursor }

export function find(shards: Shards, { terms, from, oldest, limit, perSession }: SearchJob): Slice {
  const deadline = performance.now() + SLICE_MS
  const query = ftsQuery(terms)
  const hits: Hit[] = []
  const mustPause = () => hits.length >= limit || performance.now() > deadline
  let cursor = from

  /** True once the shard has no more. It stops early where asking afresh is quicker than reading on. */
  function scan(shard: Shard) {
    for (const { serial, number, first, text, pos, type, ts } of shard.candidates(query, cursor, oldest)) {
      if (serial === cursor.serial && number >= cursor.number) continue
      const taken = serial === cursor.serial ? cursor.taken : 0
      const found = snippetOf(text, terms)
      cursor = { serial, number, taken }
      if (found) {
        cursor = { serial, number: taken + 1 < perSession ? first : 0, taken: taken + 1 }
        hits.push({ result: { sessionId: shard.session(serial)!.id, pos, type, ts, ...found }, after: cursor })
      }
      if (mustPause() || number - cursor.number > 100) return false
    }
    return true
  }

  for (const number of shards.numbers()) {
    if (number > shardOf(from.serial) || number < shardOf(oldest)) continue
    while (!shards.use(number, (shard) => shard.reading(() => scan(shard))))
      if (mustPause()) return { hits, rest: cursor }
  }
  return { hits }
}
