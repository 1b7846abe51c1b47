import type { SearchResult } from '../../schemas/search.ts'
import { startAt, type Cursor } from './cursor.ts'
import { lookupsFor } from './grams.ts'
import type { Run, Shard } from './shard.ts'
import { shardOf } from './shard-files.ts'
import type { Shards } from './shards.ts'
import { snippetOf } from './snippet.ts'

/** A lookup is paid for in every part. So a search starts with one, and adds another after so many false candidates. */
const MISSES_PER_LOOKUP = 30

export interface SearchJob {
  /** Folded. A passage must have them all. */
  terms: string[]
  from: Cursor
  /** The serial of the last session to look at. */
  oldest: number
  limit: number
  perSession: number
  /** How many candidates have lacked the terms so far. */
  misses?: number
}

export interface Hit {
  result: Omit<SearchResult, 'title' | 'cwd'>
  after: Cursor
}

/** What a search finds before it pauses. `rest` is what is left of it, if anything. */
export type Slice = { hits: Hit[]; rest?: SearchJob }

/** When a search pauses: after so long, or before a part with more passages than this. */
export interface Budget {
  ms: number
  passages: number
}

export function find(shards: Pick<Shards, 'numbers' | 'use'>, job: SearchJob, budget: Budget): Slice {
  const deadline = performance.now() + budget.ms
  const { terms, oldest, limit, perSession } = job
  const lookups = lookupsFor(terms)
  const hits: Hit[] = []
  let { from: cursor, misses = 0 } = job
  const lookupsNeeded = () => Math.min(lookups.length, 1 + Math.floor(misses / MISSES_PER_LOOKUP))
  const mustPause = () => hits.length >= limit || performance.now() > deadline

  /** Moves the cursor past the run, or less far if it must pause or if asking afresh is quicker than reading on. */
  function scan(shard: Shard, run: Run) {
    const used = lookupsNeeded()
    const candidates = shard.candidates(run, lookups.slice(0, used).join(' '), cursor)
    for (const { serial, number, first, text, pos, type, ts } of candidates) {
      if (serial === cursor.serial && number >= cursor.number) continue
      const taken = serial === cursor.serial ? cursor.taken : 0
      const found = snippetOf(text, terms)
      cursor = { serial, number, taken }
      if (found) {
        cursor = { serial, number: taken + 1 < perSession ? first : 0, taken: taken + 1 }
        hits.push({ result: { sessionId: shard.idOf(serial), pos, type, ts, ...found }, after: cursor })
      } else misses++
      if (mustPause() || number - cursor.number > 100 || lookupsNeeded() > used) return
    }
    cursor = startAt(run.oldest - 1)
  }

  /** True once the shard has no more. */
  function scanAll(shard: Shard) {
    for (const run of shard.runs(cursor.serial, oldest)) {
      if (run.passages > budget.passages) return false
      while (cursor.serial >= run.oldest) {
        scan(shard, run)
        if (mustPause()) return false
      }
    }
    return true
  }

  for (const number of shards.numbers()) {
    if (number > shardOf(cursor.serial) || number < shardOf(oldest)) continue
    if (shards.use(number, (shard) => shard.reading(() => scanAll(shard)))) continue
    const left = limit - hits.length
    return { hits, rest: left > 0 ? { ...job, from: cursor, limit: left, misses } : undefined }
  }
  return { hits }
}
