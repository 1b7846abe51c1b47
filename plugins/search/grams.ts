// What FTS5 is given. A word is indexed as its grams: the few characters that follow each place in it. Any part of a word
// is then a run of grams, or the start of one. FTS5's own trigrams would do that too, but most long passages have all the
// trigrams of many words that they lack. Each space between words also gives a pair, of the letters on both its sides,
// without which a phrase of common words would have to be looked for in most passages. Everything here takes folded text.

const DENSE = '\\u3040-\\u9fff\\uac00-\\ud7af'
const LETTER = `[[\\p{L}\\p{N}\\p{M}]--[${DENSE}]]`
/** Chinese, Japanese and Korean count as words of their own, in which two characters say as much as six letters. */
const WORDS = new RegExp(`[${DENSE}]+|${LETTER}+`, 'gv')
const IS_DENSE = new RegExp(`^[${DENSE}]`)
const PAIR = { before: 2, after: 4 }
const SPACES = new RegExp(` (?<=(${LETTER}{1,${PAIR.before}}) )(?=(${LETTER}{1,${PAIR.after}}))`, 'gv')
/** The dot is in no word, and FTS5 does not split at it. */
const pairOf = (before: string, after: string) => `${before}·${after}`
/** A pair narrows a search less than a whole gram does, and more than a short word. */
const PAIR_WORTH = 0.9
/** More would cost more to look up than they save. */
const MAX_LOOKUPS = 4

/** A single letter is in nearly every passage, so it is not worth indexing. */
const lengthsFor = (word: string) => (IS_DENSE.test(word) ? { least: 1, most: 2 } : { least: 2, most: 6 })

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

/**
 * The FTS5 query for the passages that may hold all of `terms`, or nothing if any passage may. Only quoted grams go into
 * it, so nothing that a user types is syntax.
 */
export function ftsQuery(terms: string[]): string {
  const lookups: { gram: string; open: boolean; worth: number }[] = []
  for (const term of terms) {
    for (const { 1: before = '', 2: after = '', index } of term.matchAll(SPACES)) {
      // At either end of a term, the word may go on in the text.
      if (before.length === index && Array.from(before).length < PAIR.before) continue
      const open = index + 1 + after.length === term.length && Array.from(after).length < PAIR.after
      lookups.push({ gram: pairOf(before, after), open, worth: PAIR_WORTH })
    }
    for (const { 0: word, index } of term.matchAll(WORDS)) {
      const { least, most } = lengthsFor(word)
      if (word.length < least) continue
      const open = word.length < most && index + word.length === term.length
      const last = Math.max(0, word.length - most)
      for (let at = 0; at < last + most / 2; at += most / 2) {
        const gram = word.slice(Math.min(at, last), Math.min(at, last) + most)
        lookups.push({ gram, open, worth: gram.length / most })
      }
    }
  }
  return lookups
    .sort((a, b) => b.worth - a.worth)
    .slice(0, MAX_LOOKUPS)
    .map(({ gram, open }) => `"${gram}"${open ? '*' : ''}`)
    .join(' ')
}
