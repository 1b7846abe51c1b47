/** One message: JSON, whole or in parts. */
export type Message = string | Uint8Array | Uint8Array[]

const TEXT = 0x81
const COMPRESSED = 0x40
const headerLength = (length: number) => (length < 126 ? 2 : length < 65_536 ? 4 : 10)

function lengthOf(message: Message) {
  if (typeof message === 'string') return Buffer.byteLength(message)
  return Array.isArray(message) ? message.reduce((sum, part) => sum + part.length, 0) : message.length
}

/**
 * Messages as WebSocket text frames (RFC 6455, 5.2), in one buffer. A server's frames are not masked, so the same
 * bytes serve every client: that is what makes a hundred readers cost little more than one.
 */
export function frame(messages: Message[], compressed = false): Buffer {
  const lengths = messages.map(lengthOf)
  const frames = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + headerLength(length) + length, 0))
  let at = 0
  for (const [index, message] of messages.entries()) {
    const length = lengths[index] ?? 0
    at = frames.writeUInt8(compressed ? TEXT | COMPRESSED : TEXT, at)
    if (length < 126) at = frames.writeUInt8(length, at)
    else if (length < 65_536) at = frames.writeUInt16BE(length, frames.writeUInt8(126, at))
    else at = frames.writeBigUInt64BE(BigInt(length), frames.writeUInt8(127, at))

    if (typeof message === 'string') at += frames.write(message, at)
    else {
      for (const part of Array.isArray(message) ? message : [message]) {
        frames.set(part, at)
        at += part.length
      }
    }
  }
  return frames
}
