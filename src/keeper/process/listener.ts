import { once } from 'node:events'
import { createServer, type Socket } from 'node:net'
import type { KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import { withShortAddress } from '../files.ts'
import type { Backlog } from './backlog.ts'
import { joinLines, lineSplitter } from '../lines.ts'

const MAX_HELLO_BYTES = 4096
const WRITE_BYTES = 256 * 1024

/** The keeper's end of the socket. A connection is a cursor into the backlog, fed while its socket has room. */
export class Listener {
  readonly #cursors = new Map<Socket, number>()
  readonly #record: KeeperRecord
  readonly #backlog: Backlog
  readonly #receive: (message: ToKeeper) => void

  constructor(record: KeeperRecord, backlog: Backlog, receive: (message: ToKeeper) => void) {
    this.#record = record
    this.#backlog = backlog
    this.#receive = receive
  }

  get connected() {
    return this.#cursors.size > 0
  }

  async listen() {
    const server = createServer((socket) => this.#accept(socket))
    withShortAddress(this.#record.address, (address) => server.listen(address))
    await once(server, 'listening')
  }

  flush() {
    for (const [socket, cursor] of this.#cursors) {
      let seq = Math.max(cursor, this.#backlog.confirmed)
      while (seq < this.#backlog.head && socket.writable && !socket.writableNeedDrain) {
        const lines = this.#backlog.after(seq, WRITE_BYTES)
        socket.write(joinLines(lines))
        seq += lines.length
      }
      this.#cursors.set(socket, seq)
    }
  }

  #accept(socket: Socket) {
    const split = lineSplitter()
    socket.on('error', () => {})
    socket.on('close', () => this.#cursors.delete(socket))
    socket.on('drain', () => this.flush())
    socket.on('data', (chunk: Buffer) => {
      for (const line of split(chunk)) {
        const message = parse(line.toString())
        if (message && this.#cursors.has(socket)) this.#receive(message)
        else if (message?.type === 'hello' && message.secret === this.#record.secret) this.#welcome(socket, message)
        else return void socket.destroy()
      }
      if (!this.#cursors.has(socket) && socket.bytesRead > MAX_HELLO_BYTES) socket.destroy()
    })
  }

  #welcome(socket: Socket, hello: ToKeeper) {
    this.#receive(hello)
    this.#cursors.set(socket, this.#backlog.confirmed)
    socket.write(this.#backlog.welcome())
    this.flush()
  }
}

function parse(line: string) {
  try {
    return JSON.parse(line) as ToKeeper | null
  } catch {
    return null
  }
}
