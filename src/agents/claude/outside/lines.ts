// A session file is one JSON object per line. Claude Code appends to it, and now and then rewrites its end.
import { createHash } from 'node:crypto'
import type { FileHandle } from 'node:fs/promises'
import { openUserFile } from '../../../../lib/node/own-files.ts'
import { MAX_AGENT_LINE_BYTES } from '../../../../schemas/limits.ts'

export const CHUNK_BYTES = 1024 * 1024
/** So much of a history makes one commit. Its keys are random, so each commit rewrites most pages of their index. */
const BATCH_BYTES = 4 * CHUNK_BYTES
const SEAL_BYTES = 4096
const [LF, CR] = [10, 13]

/** How far a file has been read. */
export interface ReadPosition {
  offset: number
  /** A digest of what came just before, which tells an append from a rewrite. */
  seal?: string
}

export interface Line {
  /** Undefined if it is not a JSON object. */
  row: object | undefined
  end: number
}

/** The lines of one read. Each is parsed when it is asked for, which must be before the next chunk is. */
export type Chunk = Iterable<Line>

/** Null for a blank line. */
function parse(line: Buffer): object | null | undefined {
  // `trim` also drops a byte-order mark.
  const text = line.toString().trim()
  if (!text) return null
  try {
    return text.startsWith('{') ? (JSON.parse(text) as object) : undefined
  } catch {
    return undefined
  }
}

function* lineEnds(bytes: Buffer) {
  for (let lf = bytes.indexOf(LF), cr = bytes.indexOf(CR); lf >= 0 || cr >= 0;) {
    if (cr < 0 || (lf >= 0 && lf < cr)) {
      yield lf
      lf = bytes.indexOf(LF, lf + 1)
    } else {
      yield cr
      cr = bytes.indexOf(CR, cr + 1)
    }
  }
}

/** Opens a file for the length of a job. */
export async function using<Result>(
  opening: Promise<FileHandle>,
  job: (file: FileHandle, size: number) => Promise<Result>,
) {
  const file = await opening
  try {
    return await job(file, (await file.stat()).size)
  } finally {
    await file.close()
  }
}

export async function readAt(file: FileHandle, position: number, length: number) {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position)
  return buffer.subarray(0, bytesRead)
}

/** The lines between two offsets. A last line with no end counts once it is whole, and is left for later until then. */
export async function* chunksOf(file: FileHandle, from: number, to: number, size = CHUNK_BYTES): AsyncGenerator<Chunk> {
  const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(size, to - from)))
  let begun: Buffer[] = []
  let offset = from

  function* linesIn(bytes: Buffer, position: number) {
    const lineTo = (end: number) => {
      if (position + end - offset > MAX_AGENT_LINE_BYTES) return undefined
      const last = bytes.subarray(Math.max(0, offset - position), end)
      return parse(begun.length > 0 ? Buffer.concat([...begun, last]) : last)
    }
    for (const end of lineEnds(bytes)) {
      const row = lineTo(end)
      offset = position + end + 1
      begun = []
      if (row !== null) yield { row, end: offset }
    }
    const unended = position + bytes.length === to && lineTo(bytes.length)
    if (unended) yield { row: unended, end: to }
    else if (position + bytes.length - offset <= MAX_AGENT_LINE_BYTES)
      begun.push(Buffer.from(bytes.subarray(Math.max(0, offset - position))))
  }

  for (let position = from; position < to;) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(size, to - position), position)
    if (bytesRead === 0) return
    yield linesIn(buffer.subarray(0, bytesRead), position)
    position += bytesRead
  }
}

async function sealAt(file: FileHandle, offset: number) {
  const start = Math.max(0, offset - SEAL_BYTES)
  return createHash('sha1')
    .update(await readAt(file, start, offset - start))
    .digest('base64')
}

/** Reads on from a place, whose offset the caller moves past each line. A file that was rewritten is read from its start. */
export async function* readOn(path: string, size: number, place: ReadPosition): AsyncGenerator<Chunk> {
  const file = await openUserFile(path)
  try {
    if (place.offset > 0 && place.seal !== (await sealAt(file, place.offset))) place.offset = 0
    yield* chunksOf(file, place.offset, size, BATCH_BYTES)
    place.seal = await sealAt(file, place.offset)
  } finally {
    await file.close()
  }
}
