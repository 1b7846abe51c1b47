// The server's socket to a keeper: opening it, and reading lines from it.
import { once } from 'node:events'
import { connect, type OnReadOpts, type Socket } from 'node:net'
import type { KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import { withShortAddress } from '../files.ts'
import { lineSplitter, toLine, type Line } from '../lines.ts'

/** Opens a connection to a keeper, confirming `seq`. Its errors show as its end. */
export async function connectToKeeper({ address, secret }: KeeperRecord, seq: number, onread?: OnReadOpts) {
  const socket = withShortAddress(address, (path) => connect({ path, onread })).on('error', () => {})
  await once(socket, 'connect')
  socket.write(toLine({ type: 'hello', secret, seq } satisfies ToKeeper))
  return socket
}

/** Whether a keeper takes a connection and then says nothing. It is asked on a new one, which no backlog holds up. */
export async function isFrozen(record: KeeperRecord, patienceMs: number) {
  const socket = await connectToKeeper(record, 0).catch(() => undefined)
  if (!socket) return false
  const frozen = await new Promise<boolean>((resolve) => {
    socket.once('data', () => resolve(false))
    socket.once('close', () => resolve(false))
    // If it was this process that stalled, the answer is waiting and gets read first.
    socket.setTimeout(patienceMs, () => setImmediate(resolve, true)).unref()
  })
  socket.destroy()
  return frozen
}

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
