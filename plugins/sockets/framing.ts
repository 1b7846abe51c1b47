// WebSocket text frames (RFC 6455, 5.2). A server's frames are not masked, so the same bytes serve every client: that
// is what makes a hundred readers cost little more than one.

const TEXT = 0x81
const COMPRESSED = 0x40
const headerLength = (length: number) => (length < 126 ? 2 : length < 65_536 ? 4 : 10)

function writeHeader(frames: Buffer, at: number, length: number, flags = TEXT) {
  at = frames.writeUInt8(flags, at)
  if (length < 126) return frames.writeUInt8(length, at)
  if (length < 65_536) return frames.writeUInt16BE(length, frames.writeUInt8(126, at))
  return frames.writeBigUInt64BE(BigInt(length), frames.writeUInt8(127, at))
}

/** A frame for each message, which is JSON, all in one buffer. */
export function frame(messages: (string | Uint8Array)[]): Buffer {
  const lengths = messages.map((message) => Buffer.byteLength(message))
  const frames = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + headerLength(length) + length, 0))
  let at = 0
  for (const [index, message] of messages.entries()) {
    const length = lengths[index] ?? 0
    at = writeHeader(frames, at, length)
    if (typeof message === 'string') frames.write(message, at)
    else frames.set(message, at)
    at += length
  }
  return frames
}

/** The start of a frame, after which `more` bytes must be written. */
export function frameOpening(opening: Uint8Array, more: number, compressed: boolean): Buffer {
  const length = opening.length + more
  const start = Buffer.allocUnsafe(headerLength(length) + opening.length)
  start.set(opening, writeHeader(start, 0, length, compressed ? TEXT | COMPRESSED : TEXT))
  return start
}
