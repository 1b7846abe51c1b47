// Lays out a diff: its hunks with the unchanged lines that the reader has opened, and what pairs with what.
import { diffWordsWithSpace } from 'diff'
import type { FileDiff, HunkLine } from '../../client/index.ts'

/** `old` is an unchanged line's number before the change. */
export type Line = HunkLine & { old?: number }

/** Unchanged lines that are not shown, by their numbers. */
export interface Gap {
  first: number
  last: number
  heading?: string
}

/** Lines with no gap between them. The last has no lines if the file ends in a gap. */
export interface Stretch {
  above?: Gap
  lines: Line[]
}

export function stretchesOf({ hunks, lineCount = 0, truncated, text }: FileDiff, opened: Set<number>): Stretch[] {
  const whole = text?.split('\n')
  const stretches: Stretch[] = [{ lines: [] }]
  let [old, next] = [1, 1]
  function fillTo(end: number, heading?: string) {
    for (; next < end; next++, old++) {
      const stretch = stretches.at(-1)!
      if (whole && opened.has(next)) {
        stretch.lines.push({ kind: 'same', text: whole[next - 1] ?? '', number: next, old })
        continue
      }
      if (stretch.lines.length > 0) stretches.push({ lines: [] })
      const gap = (stretches.at(-1)!.above ??= { first: next, last: next })
      Object.assign(gap, { last: next, heading: next === end - 1 ? heading : undefined })
    }
  }
  for (const { newStart, heading, lines } of hunks) {
    fillTo(newStart, heading)
    for (const line of lines) {
      stretches.at(-1)!.lines.push({ ...line, old })
      if (line.kind !== 'added') old++
      if (line.kind !== 'removed') next++
    }
  }
  if (!truncated) fillTo(lineCount + 1)
  return stretches
}

/** The rows of a split view, as indexes: a removed line faces the added one that took its place. */
export function facing(lines: Line[]) {
  const rows: [left?: number, right?: number][] = []
  let unfaced = 0
  for (const [index, { kind }] of lines.entries()) {
    if (kind === 'removed') rows.push([index])
    else if (kind === 'added') (rows[unfaced++] ??= [])[1] = index
    else unfaced = rows.push([index, index])
  }
  return rows
}

export type Range = [start: number, end: number]

/** Finding the words of a longer change is slow, and marking them does not help. */
const MAX_WORD_EDITS = 40
/** Lines that share less than this were rewritten, not edited. */
const MIN_SHARED = 0.35

/** Where each of two facing lines differs from the other. */
export function changedWords(before: string, after: string): [Range[], Range[]] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS }) ?? []
  const shared = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0)
  if (shared < MIN_SHARED * Math.min(before.trim().length, after.trim().length)) return [[], []]
  function ranges(text: string, own: 'added' | 'removed') {
    const found: Range[] = []
    let at = 0
    for (const part of parts) {
      if (part[own]) {
        // Neighbouring words make one mark.
        const joins = found.length > 0 && !text.slice(found.at(-1)![1], at).trim()
        found.push([joins ? found.pop()![0] : at, at + part.value.length])
      }
      if (part[own] || !(part.added || part.removed)) at += part.value.length
    }
    return found
  }
  return [ranges(before, 'removed'), ranges(after, 'added')]
}
