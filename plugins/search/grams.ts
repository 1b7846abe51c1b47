// What FTS5 is given. A word is indexed as its grams: the few characters that follow each place in it. Any part of a word
// is then a run of grams, or the start of one. FTS5's own trigrams would do that too, but most long passages have all the
// trigrams of many words that they lack. Each space between words also gives a pair, of the letters on both its sides,
// which reaches past a short word into the next. Without those, a phrase of common words would have to be looked for in
// most passages. Everything here takes folded text.

const DENSE = '\\u3040-\\u9fff\\uac00-\\ud7af'
const LETTER = `[[\\p{L}\\p{N}\\p{M}]--[${DENSE}]]`
/** Chinese, Japanese and Korean count as words of their own, in which two characters say as much as six letters. */
const WORDS = new RegExp(`[${DENSE}]+|${LETTER}+`, 'gv')
const IS_DENSE = new RegExp(`^[${DENSE}]`)
const PAIR = { before: 2, after: 8 }
const SPACES = new RegExp(` (?<=(${LETTER}{1,${PAIR.before}}) )(?=(${LETTER}[${LETTER} ]{0,${PAIR.after - 1}}))`, 'gv')
/** The dot is in no word, and FTS5 does not split at it. */
const pairOf = (before: string, after: string) => `${before}·${after.replaceAll(' ', '·')}`
/** More would cost more to look up than they save. */
const MAX_LOOKUPS = 4

/** A single letter is in nearly every passage, so it is not worth indexing. */
const lengthsFor = (word: string) =>
  IS_DENSE.test(word) ? { least: 1, most: 2, weight: 5 } : { least: 2, most: 6, weight: 1 }

/** The grams and the pairs, with spaces between them. */
export function gramsOf(text: string): string {
  let grams = ''
  for (const space of text.matchAll(SPACES)) grams += `${pairOf(space[1]!, space[2]!)} `
  for (const word of new Set(text.match(WORDS))) {
    const { least, most } = lengthsFor(word)
    for (let at = 0; at + least <= word.length; at++) grams += `${word.slice(at, at + most)} `
  }
  return grams
}

/** An FTS5 query for one gram or pair, and the stretch of the text that a passage then has. */
interface Lookup {
  query: string
  from: number
  to: number
  /** How much more its characters say than letters do. */
  weight: number
}

/** Only quoted grams go into a query, so nothing that a user types is syntax. */
const queryFor = (gram: string, open: boolean) => `"${gram}"${open ? '*' : ''}`

/** At either end of a term, its word may go on in the text. `offset` is where the term starts among all the terms. */
function* lookupsIn(term: string, offset: number): Iterable<Lookup> {
  // These come first to win ties: the start of a word is slow to look up, since so many grams have it.
  for (const { 1: before = '', 2: after = '', index } of term.matchAll(SPACES)) {
    if (before.length === index && Array.from(before).length < PAIR.before) continue
    const end = index + 1 + after.length
    const open = end === term.length && Array.from(after).length < PAIR.after
    yield {
      query: queryFor(pairOf(before, after), open),
      from: offset + index - before.length,
      to: offset + end,
      weight: 1,
    }
  }
  for (const { 0: word, index } of term.matchAll(WORDS)) {
    const { least, most, weight } = lengthsFor(word)
    if (word.length < least) continue
    const open = word.length < most && index + word.length === term.length
    for (let at = 0; at <= Math.max(0, word.length - most); at++) {
      const [gram, from] = [word.slice(at, at + most), offset + index + at]
      yield { query: queryFor(gram, open), from, to: from + gram.length, weight }
    }
  }
}

/**
 * FTS5 queries that each fit every passage with all of `terms`, or none if any passage may have them. The first is the
 * one that says the most, and each other adds the most to those before it.
 */
export function lookupsFor(terms: string[]): string[] {
  let length = 0
  const all = terms.flatMap((term) => [...lookupsIn(term, (length += term.length) - term.length)])
  // What counts is the joins between characters, so lookups overlap: `client` and `stream` are common, `tstrea` is not.
  const unknown = new Uint8Array(length).fill(1)
  const joinsOf = ({ from, to }: Lookup) => unknown.subarray(from, Math.max(from + 1, to - 1))
  const gainOf = (lookup: Lookup) => lookup.weight * joinsOf(lookup).reduce((sum, one) => sum + one)
  const chosen: string[] = []
  while (all.length > 0 && chosen.length < MAX_LOOKUPS) {
    const gains = all.map(gainOf)
    const most = Math.max(...gains)
    if (most === 0) break
    const best = all[gains.indexOf(most)]!
    chosen.push(best.query)
    joinsOf(best).fill(0)
  }
  return chosen
}
