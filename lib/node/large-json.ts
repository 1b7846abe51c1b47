// JSON of many megabytes, made without a second copy of its text in the heap.
import { randomUUID } from 'node:crypto'
import { setImmediate as yieldToLoop } from 'node:timers/promises'
import { cut, mendSurrogates, toJson } from '../text.ts'

export const LARGE_BYTES = 1024 * 1024
const PIECE_LENGTH = 256 * 1024

/** The total length of the strings in a value. */
export function textLength(value: unknown): number {
  if (typeof value === 'string') return value.length
  if (typeof value !== 'object' || value === null) return 0
  return Object.values(value).reduce<number>((sum, each) => sum + textLength(each), 0)
}

/** The bytes of `toJson(value)`, with each long string encoded a piece at a time. */
export function* jsonPieces(value: unknown): Generator<Buffer> {
  const [marker, texts] = [randomUUID(), [] as string[]]
  const outline = JSON.stringify(value, (_, each) =>
    typeof each === 'string' && each.length > PIECE_LENGTH && texts.push(each) ? marker : each,
  )
  for (const [index, between] of outline.split(marker).entries()) {
    yield Buffer.from(mendSurrogates(between))
    for (let rest = texts[index]; rest;) {
      const piece = cut(rest, PIECE_LENGTH)
      yield Buffer.from(toJson(piece).slice(1, -1))
      rest = rest.slice(piece.length)
    }
  }
}

/** The same bytes in one buffer. Other work runs between the pieces. */
export async function encodeLargeJson(value: unknown) {
  const pieces = []
  for (const piece of jsonPieces(value)) pieces.push(await yieldToLoop(piece))
  return Buffer.concat(pieces)
}
