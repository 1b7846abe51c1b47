import { count } from '../../../lib/display/format.ts'
import type { HunkLine } from '../../client/index.ts'

/** Neighbouring lines of one file. */
export interface Quotation {
  path: string
  lines: HunkLine[]
}

/** A minified file can have megabytes in one line. */
const LONGEST = 2000
const SIGNS = { same: ' ', added: '+', removed: '-' }

export const shortened = (text: string) =>
  text.length > LONGEST
    ? `${text.slice(0, LONGEST).toWellFormed()}… (${count(text.length - LONGEST, 'more character')})`
    : text

/** Such as `cart.js:3-5`. A removed line has only the number that it had, so it counts only among its like. */
export function placeOf({ path, lines }: Quotation) {
  const kept = lines.filter(({ kind }) => kind !== 'removed')
  const numbers = (kept.length ? kept : lines).map(({ number }) => number)
  const range = numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : numbers[0]
  return `${path}:${range}${kept.length ? '' : ' (removed)'}`
}

export function asMessage(quotation: Quotation, comment: string) {
  const { lines } = quotation
  const mixed = lines.some(({ kind }) => kind !== lines[0]?.kind)
  const quoted = lines.map(({ kind, text }) => `> ${mixed ? SIGNS[kind] : ''}${shortened(text)}`)
  return `${placeOf(quotation)}\n${quoted.join('\n')}\n\n${comment.trim()}`
}
