import type { FastifyRequest } from 'fastify'
import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import { toJson } from '../../lib/text.ts'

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

/** A client that has not answered a close by then is cut off. */
const CLOSE_GRACE_MS = 1000

/** One client's socket. Frames are written straight to the connection; `ws` reads, and shakes hands. */
export class Peer {
  readonly ws: WebSocket
  /** As it was last looked up. */
  credential: FastifyRequest['credential']
  readonly #connection: Socket
  #drained: Promise<void> | undefined

  constructor(ws: WebSocket, connection: Socket, credential: FastifyRequest['credential']) {
    this.ws = ws
    this.#connection = connection
    this.credential = credential
  }

  get open() {
    return this.ws.readyState === this.ws.OPEN
  }

  /** It takes frames that are each compressed on their own. */
  get inflates() {
    return this.ws.extensions.includes('permessage-deflate')
  }

  /** The client is not keeping up. Whoever writes must wait for `room`, or the server's memory would grow. */
  get full() {
    return this.#connection.writableLength >= MAX_FRAME_BYTES
  }

  /** Resolves with whether the socket is still open. */
  async room(): Promise<boolean> {
    while (this.open && this.full) {
      await (this.#drained ??= new Promise((resolve) => {
        const done = () => {
          this.#connection.off('drain', done).off('close', done)
          resolve((this.#drained = undefined))
        }
        this.#connection.on('drain', done).on('close', done)
      }))
    }
    return this.open
  }

  /** Takes the result of `frame`. */
  write(frames: Uint8Array) {
    if (this.open) this.#connection.write(frames)
  }

  /** Takes the pieces of one frame. */
  writeAll(pieces: Uint8Array[]) {
    this.#connection.cork()
    for (const piece of pieces) this.write(piece)
    this.#connection.uncork()
  }

  send<Message extends { type: string }>(message: Message) {
    this.write(frame([toJson(message)]))
  }

  close(code: number, reason: string) {
    this.ws.close(code, reason)
    setTimeout(() => this.ws.terminate(), CLOSE_GRACE_MS).unref()
  }
}
