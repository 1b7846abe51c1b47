import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import { toJson } from '../../lib/text.ts'
import { frame } from './framing.ts'

/** A client that has not answered a close by then is cut off. */
const CLOSE_GRACE_MS = 1000

/** One client's socket. Frames are written straight to the connection; `ws` reads, and shakes hands. */
export class Peer {
  readonly ws: WebSocket
  readonly deviceId: string
  readonly #connection: Socket
  #drained: Promise<void> | undefined

  constructor(ws: WebSocket, connection: Socket, deviceId: string) {
    this.ws = ws
    this.#connection = connection
    this.deviceId = deviceId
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
