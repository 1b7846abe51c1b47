import type { SearchResult } from '../../schemas/search.ts'
import { ftsQuery } from './grams.ts'
import type { PassageId, Shard } from './shard.ts'
import { shardOf, type Shards } from './shards.ts'
import { fold, wholeAt } from './text.ts'

const BEFORE = 40
const SNIPPET_LENGTH = 160

/** For each place in the folded text, the place in `text` that it comes from. */
function origins(text: string): number[] {
  const places: number[] = []
  let at = 0
  for (const character of text) {
    for (let left = character <= '~' ? 1 : fold(character).length; left > 0; left--) places.push(at)
    at += character.length
  }
  return places
}

/** The text around the longest term, if `text` has them all. Terms are folded. */
function snippetOf(text: string, terms: string[]): Pick<SearchResult, 'snippet' | 'matches'> | undefined {
  const plain = fold(text)
  if (!terms.every((term) => plain.includes(term))) return undefined

  const places = /[^ -~]/.test(text) ? origins(text) : undefined
  function rangeOf(at: number, term: string) {
    let end = at + term.length
    if (!places) return { start: at, end }
    while (places[end] === places[end - 1]) end++
    return { start: places[at]!, end: places[end] ?? text.length }
  }

  const longest = terms.reduce((a, b) => (b.length > a.length ? b : a))
  const main = rangeOf(plain.indexOf(longest), longest)
  const early = Math.max(0, main.start - BEFORE)
  const from = wholeAt(text, early && early + text.slice(early, main.start).indexOf(' ') + 1)
  const to = wholeAt(text, Math.max(main.end, from + SNIPPET_LENGTH))

  const ranges = []
  for (const term of terms) {
    for (let at = plain.indexOf(term); at >= 0; at = plain.indexOf(term, at + term.length)) {
      const range = rangeOf(at, term)
      if (range.end > to) break
      if (range.start >= from) ranges.push(range)
    }
  }
  const lead = from > 0 ? '…' : ''
  const matches: SearchResult['matches'] = []
  for (const range of ranges.sort((a, b) => a.start - b.start)) {
    const [start, end] = [range.start - from + lead.length, range.end - from + lead.length]
    const last = matches.at(-1)
    if (last && start <= last.end) last.end = Math.max(last.end, end)
    else matches.push({ start, end })
  }
  return { snippet: lead + text.slice(from, to) + (to < text.length ? '…' : ''), matches }
}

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
    while (!shards.use(number, scan)) if (mustPause()) return { hits, rest: cursor }
  }
  return { hits }
}
