import type { Command } from '../../schemas/commands.ts'
import type { Ack, ServerFrame } from '../../schemas/frames.ts'
import type { Cache } from './cache.ts'
import { HoldfastError, sessionPath, unreachable } from './http.ts'
import type { Schedule } from './observable.ts'
import type { Channel, Outbox } from './outbox.ts'
import type { Outgoing } from './outgoing.ts'
import { replyTime, Timer } from './platform.ts'
import { initialState, reduce, type Input, type State } from './reducer.ts'
import type { Remote } from './remote.ts'
import { hasEnded, Socket, type Connection } from './socket.ts'
import type { ScopedStore } from './store.ts'

/** The parts of a client that its conversations and lists share. */
export interface ClientDeps {
  remote: Remote
  outbox: Outbox
  cache: Cache
  store: ScopedStore
  schedule: Schedule
}

interface AttachOptions {
  tail: number
  whole: boolean | undefined
  cache: boolean
}

/** A save waits this long for more changes, but not once the link drops: the copy is then all that a relaunch has. */
export const SAVE_DELAY_MS = 1000

/** Keeps one conversation's state current: from the cache, then from its socket, which also carries its commands. */
export class Feed implements Channel {
  sessionId: string
  started: Promise<void>
  state = initialState
  socket: Socket<ServerFrame> | undefined
  /** Acknowledged commands whose events have not come yet. */
  sent: Outgoing[] = []
  #deps: ClientDeps
  #onChange: () => void
  #cached: boolean
  #closed = false
  #saved = initialState
  #saveTimer = new Timer()
  #awaited = new Map<string, (reply: Ack | HoldfastError) => void>()

  constructor(deps: ClientDeps, sessionId: string, options: AttachOptions, onChange: () => void) {
    this.#deps = deps
    this.sessionId = sessionId
    this.#onChange = onChange
    this.#cached = options.cache
    deps.outbox.channels.add(this)
    deps.outbox.listeners.add(onChange)
    this.started = this.#start(options)
  }

  isLive() {
    return this.state.live
  }

  apply(input: Input) {
    const before = this.state
    const state = (this.state = reduce(before, input))
    if (state === before) return
    if (this.sent.length > 0)
      // After a fresh replay, a `pos` past the head belongs to a log that was replaced by a backup.
      this.sent = this.sent.filter(
        ({ eventPos = 0 }) => eventPos > (state.cursor?.pos ?? 0) && state.epoch === before.epoch,
      )
    if (this.#differs(state) && !this.#saveTimer.pending) this.#saveTimer.set(SAVE_DELAY_MS, () => this.#save())
    if (state.gap) return this.socket?.reconnect()
    if (state.live && !before.live) this.#deps.outbox.retryNow()
    // A replay is shown when it is whole, so that a conversation on screen does not empty and refill.
    if (!('type' in input && input.type === 'structured_replay' && !input.last)) this.#onChange()
  }

  send(command: Command, bytes: number) {
    return new Promise<Ack>((resolve, reject) => {
      const watchdog = new Timer()
      watchdog.set(replyTime(this.#deps.remote.timing, bytes), () => this.socket?.reconnect())
      this.#awaited.set(command.id, (reply) => {
        watchdog.clear()
        this.#awaited.delete(command.id)
        if (reply instanceof HoldfastError) reject(reply)
        else resolve(reply)
      })
      this.socket?.send(command)
    })
  }

  acked(entry: Outgoing) {
    if ((entry.eventPos ?? 0) > (this.state.cursor?.pos ?? 0)) this.sent = [...this.sent, entry]
  }

  close() {
    this.#closed = true
    this.socket?.close()
    this.#leave()
    this.#deps.outbox.listeners.delete(this.#onChange)
  }

  async #start({ tail, whole }: AttachOptions) {
    const [copy] = await Promise.all([
      this.#cached && this.#deps.cache.load(this.sessionId),
      this.#deps.outbox.list.settled(),
    ])
    if (copy) this.#saved = this.state = reduce(this.state, copy)
    this.socket = new Socket(this.#deps.remote, {
      path: sessionPath(this.sessionId, '/socket'),
      probe: sessionPath(this.sessionId),
      query: () => {
        const { cursor } = this.state
        if (cursor) return { whole, after: `${cursor.pos}-${cursor.ts}` }
        return { whole, tail: Number.isFinite(tail) ? tail : undefined }
      },
      onFrame: (frame) => this.#receive(frame),
      onChange: (connection) => this.#connectionChanged(connection),
    })
    if (this.#closed) this.socket.close()
    this.#onChange()
  }

  #receive(frame: ServerFrame) {
    if (frame.type === 'ack') this.#awaited.get(frame.id)?.(frame)
    else if (frame.type !== 'error') this.apply(frame)
    else if (frame.id !== undefined) this.#awaited.get(frame.id)?.(new HoldfastError(frame.code, frame.message, frame))
  }

  #connectionChanged(connection: Connection) {
    for (const settle of this.#awaited.values()) settle(unreachable(this.#deps.remote.url))
    this.apply({ local: 'disconnected' })
    if (connection === 'gone') {
      this.#saved = this.state
      void this.#deps.cache.forget(this.sessionId)
    }
    if (hasEnded(connection)) this.#leave()
    else this.#save()
  }

  /** What is left in the outbox goes over HTTP. */
  #leave() {
    this.#save()
    if (this.#deps.outbox.channels.delete(this)) void this.#deps.outbox.flush()
  }

  #differs({ events, session }: State) {
    return events !== this.#saved.events || session !== this.#saved.session
  }

  #save() {
    this.#saveTimer.clear()
    if (this.#cached && this.#differs(this.state))
      void this.#deps.cache.save(this.sessionId, (this.#saved = this.state))
  }
}
