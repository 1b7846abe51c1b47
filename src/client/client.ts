import type { Device } from '../../schemas/access.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { PendingWipe } from '../../schemas/housekeeping.ts'
import type { DeleteQuery, NewSession } from '../../schemas/http.ts'
import { Cache, type CacheLimits } from './cache.ts'
import { Conversation, type OpenOptions } from './conversation.ts'
import { endpointOf, type ServerOptions } from './endpoint.ts'
import type { ClientDeps } from './feed.ts'
import { sessionPath, type Bytes, type RequestOptions } from './http.ts'
import type { Schedule } from './observable.ts'
import { isMessage, isRefusedCommand, withFlags } from './outbox-rules.ts'
import { Outbox, type NewCommand } from './outbox.ts'
import type { Outgoing, Upload } from './outgoing.ts'
import { host, ignore, randomUuid, type Host } from './platform.ts'
import { Remote, type Locate } from './remote.ts'
import { Routes, WIPE_TIMEOUT_MS } from './routes.ts'
import { SessionWatcher, type SessionFilter } from './session-list.ts'
import { Socket, type SocketOptions } from './socket.ts'
import { memoryStore, ScopedStore, type Store } from './store.ts'
import { WarmUp } from './warm-up.ts'

export interface ClientOptions extends ServerOptions {
  token: string
  /** Node 20 has none: pass the `ws` package's. */
  WebSocket?: new (url: string, protocols: string[]) => object
  /** For a server whose address or token changes. Asked before each request and connect; nothing means unreachable. */
  locate?: Locate
  store?: Store
  /** Keeps this server's keys apart from another's in one store. The URL by default. */
  namespace?: string
  cache?: Partial<CacheLimits>
  /** Decides when listeners are told of a batch. A microtask by default. */
  schedule?: Schedule
}

export interface ClientView {
  /** The token no longer works. The outbox is kept for when the device is paired again. */
  unpaired: boolean
  /** How many messages, of all sessions, the server does not have. */
  unsent: number
  /** Every session's commands that wait, and its refused messages. */
  outbox: Outgoing[]
  /** Every session's refused commands, messages too. Each stays until `retry` or `discard`. */
  refused: Outgoing[]
  /** When the server last answered, to within ten seconds. It persists. */
  lastSeen: number | undefined
  /** The devices that got a token while this client was connected. */
  addedDevices: Device[]
  /** Grows when any session's links or viewers change. Call `shares` again then. */
  shareChanges: number
}

/** One device's link to one server. */
export class Client extends Routes<ClientView> {
  readonly url: string
  #deps: ClientDeps
  #warmUp = new WarmUp()
  /** The id that the next task will have, once the server has been told of it. */
  #nextTaskId: string | undefined

  constructor(options: ClientOptions) {
    const { schedule = (run) => host.queueMicrotask(run), store = memoryStore() } = options
    super(schedule)
    const WebSocket = (options.WebSocket as Host['WebSocket']) ?? host.WebSocket
    const remote = new Remote(endpointOf(options, options.token), WebSocket, options.locate)
    const scopedStore = new ScopedStore(store, options.namespace ?? remote.url)
    const outbox = new Outbox(remote, scopedStore)
    const cache = new Cache(scopedStore, { sessions: 50, size: 512 * 1024, ...options.cache })
    this.url = remote.url
    this.#deps = { remote, store: scopedStore, outbox, cache, schedule }

    outbox.listeners.add(() => this.changed())
    remote.onConnected = () => outbox.retryNow()
    remote.onChange = () => {
      if (remote.ended) void outbox.flush()
      else scopedStore.set('lastSeen', remote.lastSeen).catch(ignore)
      this.changed()
    }
    scopedStore.get<number>('lastSeen').then((lastSeen) => {
      remote.lastSeen ??= lastSeen
      this.changed()
    }, ignore)
    void outbox.flush()
  }

  protected build(): ClientView {
    const { ended, lastSeen, addedDevices, shareChanges } = this.#deps.remote
    const entries = withFlags(this.#deps.outbox.list.entries)
    return {
      unpaired: ended?.connection === 'unpaired',
      unsent: entries.filter((entry) => isMessage(entry) && !entry.cancelling).length,
      outbox: entries.filter((entry) => !isRefusedCommand(entry)),
      refused: entries.filter(({ state, cancelling }) => state === 'refused' && !cancelling),
      lastSeen,
      addedDevices,
      shareChanges,
    }
  }

  /** Shows the device's copy at once, then catches up and stays current until it is closed. */
  open(sessionId: string, options?: OpenOptions): Conversation {
    return new Conversation(this.#deps, sessionId, options)
  }

  watchSessions(filter: SessionFilter = {}): SessionWatcher {
    return new SessionWatcher(this.#deps, filter)
  }

  /** Puts a command in the outbox of a session, which need not be open. */
  command(sessionId: string, command: NewCommand, files?: Upload[]): Promise<Ack> {
    return this.#deps.outbox.add(sessionId, command, files)
  }

  /** As a conversation's `warmUp`, for the next `startTask`. With an `id`, it is for `createSession` with that id. */
  warmUpTask(session: NewSession) {
    const {
      id = (this.#nextTaskId ??= randomUuid()),
      agent,
      cwd,
      mode,
      model,
      effort,
      machine,
      worktree,
      trust,
    } = session
    const body = { id, agent, cwd, mode, model, effort, machine, worktree, trust }
    this.#warmUp.send(this.#deps.remote, '/v1/agents/warm-up', body)
  }

  /**
   * Puts a new session, with its first message if there is one, in the outbox. `id` is the session's, and that of its
   * entry there. Open the session once the entry has no `creates`, or `sent` has resolved.
   */
  startTask({ text = '', ...session }: Omit<NewSession, 'id'>, files?: Upload[]): { id: string; sent: Promise<Ack> } {
    const id = this.#nextTaskId ?? randomUuid()
    this.#nextTaskId = undefined
    return { id, sent: this.#deps.outbox.add(id, { type: 'send', id, text }, files, undefined, { ...session, id }) }
  }

  /** Sends a refused command again. */
  retry(id: string): Promise<Ack> {
    return this.#deps.outbox.retry(id)
  }

  /** Takes a command out of the outbox. A message that may have left is cancelled: `already_taken` means too late. */
  discard(id: string): Promise<void> {
    const done = this.#deps.outbox.discard(id)
    // A caller that watches the view need not handle it.
    done.catch(ignore)
    return done
  }

  /** Any route, with this device's token. Resolves with the response's JSON. */
  request<Result = unknown>(method: string, path: string, options?: RequestOptions): Promise<Result> {
    return this.#deps.remote.request(method, path, options)
  }

  /** Any route whose response is not JSON. */
  download(path: string, options?: RequestOptions): Promise<Bytes> {
    return this.#deps.remote.download('GET', path, options)
  }

  /** Any socket, with this device's token. It reconnects by itself. */
  socket<Frame = { type: string }>(options: SocketOptions<Frame>): Socket<Frame> {
    return new Socket(this.#deps.remote, options)
  }

  /** Also drops the device's copy of it, and what was still to be sent to it. A result means that its text is not wiped yet. */
  async deleteSession(id: string, query: DeleteQuery = {}): Promise<PendingWipe | undefined> {
    const pending = await this.request<PendingWipe | undefined>('DELETE', sessionPath(id), {
      query,
      timeout: WIPE_TIMEOUT_MS,
    })
    const { outbox } = this.#deps
    for (const entry of outbox.list.entries) if (entry.sessionId === id) outbox.drop(entry.id)
    await this.#deps.cache.forget(id)
    return pending
  }

  /** Call it when the page becomes visible or the network returns. */
  wake() {
    // The newest first: it is what is on screen, and a browser opens them one at a time.
    for (const socket of [...this.#deps.remote.sockets].reverse()) socket.wake()
    this.#deps.outbox.wake()
  }

  /** Ends every socket, request and timer. Resolves once the cache and the outbox are in the store. */
  async close(): Promise<void> {
    const { remote, outbox, store } = this.#deps
    remote.end('closed')
    await outbox.list.settled()
    await store.settled()
  }

  /** Revokes this device's token and wipes what it stored. False if the server could not be told. */
  async unpair(): Promise<boolean> {
    const revoked = await this.revokeDevice('current').then(
      () => true,
      () => this.view.unpaired,
    )
    this.#deps.remote.end('unpaired')
    await this.#deps.store.wipe()
    await this.#deps.outbox.list.sync()
    return revoked
  }
}
