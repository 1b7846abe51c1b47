import { diffArrays } from 'diff/lib/diff/array.js'

export interface DiffLine {
  kind: 'same' | 'added' | 'removed'
  text: string
  /** Its number in the file, where that is known. */
  number?: number
}

/** Past this many changed lines, finding the shortest diff is slow and no easier to read than "all out, all in". */
const MAX_EDITS = 400

const linesOf = (text: string) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [])
const marked = (lines: string[], kind: DiffLine['kind']) => lines.map((text) => ({ kind, text }))

export function lineDiff(before: string, after: string): DiffLine[] {
  const [from, to] = [linesOf(before), linesOf(after)]
  const changes = from.length && to.length ? diffArrays(from, to, { maxEditLength: MAX_EDITS }) : undefined
  if (!changes) return [...marked(from, 'removed'), ...marked(to, 'added')]
  return changes.flatMap(({ value, added, removed }) => marked(value, added ? 'added' : removed ? 'removed' : 'same'))
}
