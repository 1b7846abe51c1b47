import type { OnReadOpts, Socket } from 'node:net'
import { lineSplitter, type Line } from '../lines.ts'

const READ_BYTES = 64 * 1024
/** One for all connections, since each read is decoded at once. A stream would allocate for every delta. */
const buffer = Buffer.allocUnsafe(READ_BYTES)

/** The lines that have come over one connection and are not taken yet. It reads only a little ahead of its taker. */
export class LineReader {
  readonly #split = lineSplitter()
  #socket?: Socket
  #lines: Line[] = []
  #bytes = 0
  #wake?: () => void

  /** For `net.connect`. */
  readonly onread: OnReadOpts = {
    buffer,
    callback: (length) => {
      this.#lines = this.#lines.concat(this.#split(buffer.subarray(0, length)))
      this.#bytes += length
      this.#wake?.()
      return this.#bytes < READ_BYTES
    },
  }

  follow(socket: Socket) {
    this.#socket = socket.on('close', () => this.#wake?.())
  }

  /** All that has arrived, once there is any. Nothing when the connection has ended or broken. */
  async take() {
    while (this.#bytes === 0) {
      if (this.#socket?.destroyed) return undefined
      await new Promise<void>((resolve) => (this.#wake = resolve))
    }
    const taken = { lines: this.#lines, bytes: this.#bytes }
    if (this.#bytes >= READ_BYTES) this.#socket?.resume()
    this.#lines = []
    this.#bytes = 0
    return taken
  }
}
