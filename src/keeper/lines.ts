import { jsonPieces, LARGE_BYTES, textLength } from '../../lib/node/large-json.ts'
import { notice } from '../../lib/notices.ts'
import type { FromKeeper } from '../../schemas/keeper.ts'
import { MAX_AGENT_LINE_BYTES } from '../../schemas/limits.ts'
import { outputTooLarge } from '../agents/failure.ts'

const NEWLINE = 0x0a
/** The largest event, with its number and type around it. */
const MAX_ENTRY_BYTES = MAX_AGENT_LINE_BYTES + 1024

/** A large one is held as bytes, which take no heap. */
export type Line = string | Buffer

export const toLine = (message: object) => `${JSON.stringify(message)}\n`

export const joinLines = (lines: Line[]): Line =>
  lines.every((line) => typeof line === 'string')
    ? lines.join('')
    : Buffer.concat(lines.map((line) => (typeof line === 'string' ? Buffer.from(line) : line)))

/** Like `toLine`, but long text is encoded a piece at a time, with no copy of it in the heap. Throws past the limit. */
export function toEntryLine(entry: object): Line {
  const length = textLength(entry)
  if (length > MAX_ENTRY_BYTES) throw outputTooLarge()
  if (length <= LARGE_BYTES) return toLine(entry)
  const pieces = [...jsonPieces(entry), Buffer.of(NEWLINE)]
  if (pieces.reduce((sum, piece) => sum + piece.length, 0) > MAX_ENTRY_BYTES) throw outputTooLarge()
  return Buffer.concat(pieces)
}

/** What takes the place of a line that is too long. Only a keeper from before the limit writes such an entry. */
function placeholderFor(start: Buffer[]) {
  const head = Buffer.concat(start, 64).toString()
  const seq = Number(/"seq":(\d+)/.exec(head)?.[1])
  const replacement: FromKeeper = head.startsWith('{"type":"welcome"')
    ? { type: 'welcome', seq, drafts: [] }
    : { type: 'event', seq, event: notice('output_too_large', { limitBytes: MAX_AGENT_LINE_BYTES }) }
  return JSON.stringify(replacement)
}

/**
 * Makes a function that takes a stream's next chunk and returns the lines that it completes, in linear time.
 * The chunk's memory may then be reused. `readline` would also break at U+2028, which JSON leaves unescaped.
 */
export function lineSplitter() {
  let unfinished: Buffer[] = []
  let bytes = 0

  function add(piece: Buffer) {
    bytes += piece.length
    if (piece.length > 0 && bytes <= MAX_ENTRY_BYTES) unfinished.push(Buffer.from(piece))
  }

  function finish(): Line {
    const line = bytes > MAX_ENTRY_BYTES ? placeholderFor(unfinished) : Buffer.concat(unfinished)
    unfinished = []
    bytes = 0
    return line.length > LARGE_BYTES ? line : line.toString()
  }

  return (chunk: Buffer): Line[] => {
    const end = chunk.lastIndexOf(NEWLINE)
    let lines: Line[] = []
    let start = 0
    if (end >= 0 && bytes > 0) {
      start = chunk.indexOf(NEWLINE) + 1
      add(chunk.subarray(0, start - 1))
      lines.push(finish())
    }
    if (end >= start) lines = lines.concat(chunk.toString('utf8', start, end).split('\n'))
    add(chunk.subarray(end + 1))
    return lines
  }
}
