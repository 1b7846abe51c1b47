import type { SearchResult } from '../../schemas/search.ts'
import { fold, isAscii, wholeAt } from './text.ts'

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
export function snippetOf(text: string, terms: string[]): Pick<SearchResult, 'snippet' | 'matches'> | undefined {
  const plain = fold(text)
  if (!terms.every((term) => plain.includes(term))) return undefined

  const places = isAscii(text) ? undefined : origins(text)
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
