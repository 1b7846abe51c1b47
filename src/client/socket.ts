import { CLOSE_CODES, SUBPROTOCOL, TOKEN_SUBPROTOCOL_PREFIX } from '../../schemas/transport.ts'
import { addressOf, HoldfastError, unreachable, type Problem, type Query } from './http.ts'
import { backoff, ignore, Timer, type RawSocket } from './platform.ts'
import type { Remote } from './remote.ts'

/** `connecting` covers a short drop too. After `unpaired`, `gone` and `closed`, nothing more is tried. */
export type Connection = 'connecting' | 'open' | 'offline' | 'unpaired' | 'gone' | 'closed'

export const hasEnded = (connection: Connection) => ['unpaired', 'gone', 'closed'].includes(connection)

export interface SocketOptions<Frame> {
  path: string
  /** Asked before each attempt. */
  query?: () => Query
  /** What to `GET` to learn why a connect failed, which browsers hide. */
  probe?: string
  /** The first attempt waits for this. */
  after?: () => Promise<unknown>
  onFrame: (frame: Frame) => void
  /** Each `open` is a new connection. */
  onChange?: (connection: Connection, problem?: Problem) => void
}

/** The one place where bytes from a socket become frames. What is not a frame is ignored, as an unknown type is. */
function decode(data: unknown): { type: string } | undefined {
  try {
    const frame = JSON.parse(data as string)
    return typeof frame?.type === 'string' ? frame : undefined
  } catch {
    return undefined
  }
}

/**
 * Apple's WebSocket has a record of failing on compressed messages, and only replays are compressed. So after this many
 * connections in a row that opened but brought no replay, one is tried without.
 */
const TRIES_WITH_COMPRESSION = 2

/** A socket that reconnects until it is closed, or the server says not to. */
export class Socket<Frame = { type: string }> {
  connection: Connection = 'connecting'
  problem: Problem | undefined
  #remote: Remote
  #options: SocketOptions<Frame>
  #raw: RawSocket | undefined
  #failures = 0
  #withoutReplay = 0
  #probing = false
  /** Runs out on a connect that hangs, on silence, or when it is time to try again. */
  #timer = new Timer()
  #grace = new Timer()

  constructor(remote: Remote, options: SocketOptions<Frame>) {
    this.#remote = remote
    this.#options = options
    remote.sockets.add(this)
    // Not at once, so that no callback runs before the caller holds the socket.
    void Promise.resolve()
      .then(options.after)
      .then(() => this.wake())
  }

  /** False if it is not open. Nothing is buffered. */
  send(frame: object): boolean {
    if (this.connection === 'open') this.#raw?.send(JSON.stringify(frame))
    return this.connection === 'open'
  }

  /** Connects afresh, now: after a sleep a socket can look open and be dead. */
  wake() {
    if (this.#remote.ended) return this.close(this.#remote.ended.connection, this.#remote.ended.problem)
    if (hasEnded(this.connection)) return
    this.#failures = 0
    this.#drop()
    this.#connect()
  }

  /** Gives up this connection, and tries again after a pause. */
  reconnect() {
    if (hasEnded(this.connection)) return
    this.#timer.set(backoff(this.#remote.timing, this.#failures++), () => this.#connect())
    this.#drop()
  }

  close(connection: Connection = 'closed', problem?: Problem) {
    if (hasEnded(this.connection)) return
    this.#release()
    this.#timer.clear()
    this.#grace.clear()
    this.#remote.sockets.delete(this)
    this.#set(connection, problem)
  }

  #connect() {
    if (hasEnded(this.connection)) return
    if (!this.#remote.locate()) return this.#failed()
    const { token, timing, WebSocket } = this.#remote
    const plain =
      this.#remote.plainSockets || this.#withoutReplay % (TRIES_WITH_COMPRESSION + 1) === TRIES_WITH_COMPRESSION
    const query = { ...(plain && { compress: undefined }), ...this.#options.query?.() }
    const address = addressOf(this.#remote, this.#options.path, query).replace(/^http/i, 'ws')
    let raw
    try {
      if (!WebSocket) throw new Error('there is no global WebSocket. Pass the `ws` package as the option `WebSocket`')
      raw = this.#raw = new WebSocket(address, [SUBPROTOCOL, TOKEN_SUBPROTOCOL_PREFIX + token])
    } catch (error) {
      return this.close('closed', new HoldfastError('no_socket', `Cannot open a socket: ${(error as Error).message}`))
    }
    const listen = () => this.#timer.set(timing.silence, () => this.reconnect())
    this.#timer.set(timing.connect, () => this.#failed())
    raw.binaryType = 'arraybuffer'
    raw.onerror = ignore
    raw.onopen = () => {
      listen()
      this.#withoutReplay++
      this.#grace.clear()
      this.#set('open')
      this.#remote.connected()
    }
    raw.onmessage = ({ data }) => {
      listen()
      this.#failures = 0
      const frame = decode(data)
      if (frame?.type === 'structured_replay') {
        this.#withoutReplay = 0
        this.#remote.plainSockets ||= plain
      }
      this.#remote.heard(frame)
      if (frame) this.#options.onFrame(frame as Frame)
    }
    raw.onclose = ({ code, reason }) => {
      if (code === CLOSE_CODES.revoked) this.#remote.end('unpaired')
      else if (code === CLOSE_CODES.sessionDeleted)
        this.close('gone', new HoldfastError('session_not_found', 'This session was deleted.'))
      else if (code >= 4400 && code <= 4499)
        this.close(
          'closed',
          new HoldfastError('refused', reason || `The server closed the connection with code ${code}.`),
        )
      else if (this.connection === 'open') this.reconnect()
      else this.#failed()
    }
  }

  #failed() {
    this.reconnect()
    if (!this.#probing) void this.#probe()
  }

  async #probe() {
    this.#probing = true
    const { url, timing } = this.#remote
    const problem = await this.#remote
      .request('GET', this.#options.probe ?? '/v1/server', { timeout: timing.connect })
      .then(
        () =>
          new HoldfastError(
            'no_socket',
            `${url} answers, but not on a socket. A proxy must pass WebSockets on, and for Safari ask no password for them.`,
          ),
        (error: HoldfastError) => error,
      )
    this.#probing = false
    if (problem.code === 'session_not_found') this.close('gone', problem)
    else if (this.connection === 'offline') this.#set('offline', problem)
    else if (this.connection === 'connecting') this.problem = problem
  }

  #drop() {
    this.#release()
    if (this.connection === 'offline') return
    if (!this.#grace.pending)
      this.#grace.set(this.#remote.timing.grace, () =>
        this.#set('offline', this.problem ?? unreachable(this.#remote.url)),
      )
    if (this.connection === 'open') this.#set('connecting')
  }

  #release() {
    const raw = this.#raw
    if (!raw) return
    this.#raw = undefined
    raw.onopen = raw.onmessage = raw.onclose = null
    if (raw.terminate) raw.terminate()
    else raw.close()
  }

  #set(connection: Connection, problem?: Problem) {
    if (connection === this.connection && problem?.message === this.problem?.message) return
    this.connection = connection
    this.problem = problem
    this.#options.onChange?.(connection, problem)
  }
}
