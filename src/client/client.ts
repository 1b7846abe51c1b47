import type { Device, DeviceList, Paired, PairingCode } from '../../schemas/access.ts'
import type { Controls } from '../../schemas/controls.ts'
import type { FileList, FilesQuery, VersionQuery } from '../../schemas/files.ts'
import type { FleetStatus } from '../../schemas/fleet.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { GitAction, GitQuery, GitResult, GitState } from '../../schemas/git.ts'
import type { CostQuery, Costs } from '../../schemas/costs.ts'
import type { DiskUse, PendingWipe } from '../../schemas/housekeeping.ts'
import type {
  AgentStatus,
  BlobInfo,
  DeleteQuery,
  NewSession,
  ServerInfo,
  SessionList,
  SessionListQuery,
} from '../../schemas/http.ts'
import type { HandBack, ImportList, ImportListQuery, ImportRequest, NewestMessages } from '../../schemas/imports.ts'
import { PING_INTERVAL_MS } from '../../schemas/limits.ts'
import type { Addresses, Folder, NewFolder, PublicUrlCheck, RecentFolders } from '../../schemas/machine.ts'
import type { NewPreviewLink, PreviewAddress, PreviewLink, PreviewList, PreviewSetup } from '../../schemas/previews.ts'
import type { Notification, Presence, PushStatus, PushSubscription } from '../../schemas/notifications.ts'
import type { ChangeListQuery, Changes, DiffQuery, FileDiff, FolderFile } from '../../schemas/review.ts'
import type { ExportFormat, SearchQuery, SearchResults } from '../../schemas/search.ts'
import type { Session } from '../../schemas/session.ts'
import type { NewShare, ShareLink, ShareList } from '../../schemas/shares.ts'
import { isLoopback } from '../../schemas/transport.ts'
import type { CheckoutProgress, RepositoryInfo, Worktree, WorktreeList } from '../../schemas/worktrees.ts'
import { Cache, type CacheLimits } from './cache.ts'
import { Conversation, type OpenOptions } from './conversation.ts'
import { createSession, type CreateOptions } from './create-session.ts'
import type { ClientDeps } from './feed.ts'
import {
  exchange,
  HoldfastError,
  parseJson,
  sessionPath,
  type Bytes,
  type Endpoint,
  type RequestOptions,
} from './http.ts'
import { Observable, type Schedule } from './observable.ts'
import { isMessage, isRefusedCommand, withFlags } from './outbox-rules.ts'
import { Outbox, type NewCommand } from './outbox.ts'
import type { Outgoing, Upload } from './outgoing.ts'
import { host, ignore, randomUuid, type FetchResponse, type Host, type Timing } from './platform.ts'
import { Remote, type Locate } from './remote.ts'
import { SessionWatcher, type SessionFilter } from './session-list.ts'
import { Socket, type SocketOptions } from './socket.ts'
import { memoryStore, ScopedStore, type Store } from './store.ts'
import { WarmUp } from './warm-up.ts'

export interface ServerOptions {
  /** It may have a sub-path. */
  url: string
  fetch?: (url: string, init: never) => Promise<FetchResponse>
  timing?: Partial<Timing>
  /** Asks for history and answers compressed. On by default, except on loopback, where it costs more than it saves. */
  compress?: boolean
}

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

const TIMING: Timing = {
  connect: 5000,
  silence: PING_INTERVAL_MS * 2.5,
  reply: 15_000,
  grace: 3000,
  retryMin: 250,
  retryMax: 10_000,
}

const hostnameOf = (url: string) => /\/\/(\[.*?]|[^:/]*)/.exec(url)?.[1] ?? ''

const WIPE_TIMEOUT_MS = 2 * 60_000
/** Git can be slow in a large repository. */
const GIT_TIMEOUT_MS = 60_000
const READS_TREES = { timeout: 10 * 60_000 }
const RUNS_HOOKS = { timeout: 30 * 60_000 }
const SEARCH_TIMEOUT_MS = 15 * 60_000
/** The answer comes once a whole history is stored. */
const READS_HISTORY = { timeout: 10 * 60_000 }

function endpointOf(
  { url, fetch, timing, compress = !isLoopback(hostnameOf(url)) }: ServerOptions,
  token?: string,
): Endpoint {
  if (!/^https?:\/\/[^/?#\s][^?#\s]*$/i.test(url))
    throw new HoldfastError('bad_url', `"${url}" is not a server's address, such as https://example.com/holdfast.`)
  const send = (fetch as Host['fetch'] | undefined) ?? host.fetch
  return { url: url.replace(/\/+$/, ''), token, compress, fetch: send, timing: { ...TIMING, ...timing } }
}

/** Redeems a pairing code for this device's token. */
export async function pair({ code, name, ...server }: ServerOptions & { code: string; name: string }): Promise<Paired> {
  return parseJson((await exchange(endpointOf(server), 'POST', '/v1/pair', { body: { code, name } })).data) as Paired
}

/** One device's link to one server. */
export class Client extends Observable<ClientView> {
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

  // The rest are plain requests, which change nothing that the device keeps.
  // In a fleet, `machine` names the member that is to answer.
  server = (machine?: string) => this.request<ServerInfo>('GET', '/v1/server', { query: { machine } })
  /** Safe to repeat with the same `id`. It makes one up if there is none, and retries with it. */
  createSession = (body: NewSession, options?: CreateOptions) => createSession(this.request.bind(this), body, options)
  sessions = (query: SessionListQuery = {}, timeout?: number) =>
    this.request<SessionList>('GET', '/v1/sessions', { query, timeout })
  costs = (query: CostQuery = {}) => this.request<Costs>('GET', '/v1/costs', { query })
  diskUse = () => this.request<DiskUse>('GET', '/v1/disk')
  worktree = (id: string) => this.request<Worktree>('GET', sessionPath(id, '/worktree'), { timeout: GIT_TIMEOUT_MS })
  keptWorktrees = () => this.request<WorktreeList>('GET', '/v1/worktrees', READS_TREES)
  /** One that has work goes only if `discard` is its `fingerprint`. */
  removeWorktree = (name: string, discard?: string) =>
    this.request<void>('DELETE', `/v1/worktrees/${encodeURIComponent(name)}`, { query: { discard }, ...READS_TREES })
  session = (id: string) => this.request<Session>('GET', sessionPath(id))
  controls = (id: string) => this.request<Controls>('GET', sessionPath(id, '/controls'))
  imports = (query: ImportListQuery = {}) => this.request<ImportList>('GET', '/v1/imports', { query })
  importSession = (body: ImportRequest) => this.request<Session>('POST', '/v1/imports', { body, ...READS_HISTORY })
  newestMessages = (query: ImportRequest) => this.request<NewestMessages>('GET', '/v1/imports/newest', { query })
  forkSession = (id: string, body?: { at?: number; worktree?: boolean }) =>
    this.request<Session>('POST', sessionPath(id, '/fork'), { body, ...READS_HISTORY })
  takeOver = (id: string) => this.request<Session>('POST', sessionPath(id, '/take-over'), READS_HISTORY)
  handBack = (id: string) => this.request<HandBack>('POST', sessionPath(id, '/hand-back'))
  upload = (id: string, bytes: Bytes) => this.request<BlobInfo>('POST', sessionPath(id, '/blobs'), { bytes })
  blob = (id: string, blob: string) => this.download(sessionPath(id, `/blobs/${encodeURIComponent(blob)}`))
  folder = (query: { path?: string; agent?: string; machine?: string } = {}) =>
    this.request<Folder>('GET', '/v1/folders', { query })
  /** Makes a folder, or with `url` clones a repository into one. */
  createFolder = (body: NewFolder) => this.request<Folder>('POST', '/v1/folders', { body, ...RUNS_HOOKS })
  checkout = (id: string, machine?: string) =>
    this.request<CheckoutProgress>('GET', `/v1/checkouts/${encodeURIComponent(id)}`, { query: { machine } })
  /** The creation with this `id` is then refused with `checkout_stopped`. */
  stopCheckout = (id: string, machine?: string) =>
    this.request<void>('DELETE', `/v1/checkouts/${encodeURIComponent(id)}`, { query: { machine } })
  repository = (path: string, machine?: string) =>
    this.request<RepositoryInfo>('GET', '/v1/repository', { query: { path, machine } })
  agentStatus = (name: string, machine?: string) =>
    this.request<AgentStatus>('GET', `/v1/agents/${encodeURIComponent(name)}/status`, { query: { machine } })
  recentFolders = (machine?: string) => this.request<RecentFolders>('GET', '/v1/recent-folders', { query: { machine } })
  fleet = () => this.request<FleetStatus>('GET', '/v1/fleet')
  forgetMember = (name: string) =>
    this.request<void>('DELETE', `/v1/fleet/members/${encodeURIComponent(name)}`, { timeout: WIPE_TIMEOUT_MS })
  addresses = () => this.request<Addresses>('GET', '/v1/addresses')
  checkPublicUrl = (url: string, login?: string) =>
    this.request<PublicUrlCheck>('POST', '/v1/public-url/check', { body: { url, login } })
  setPublicUrl = (url: string, login?: string) =>
    this.request<Addresses>('PUT', '/v1/public-url', { body: { url, login } })
  previewUrl = () => this.request<PreviewSetup>('GET', '/v1/preview-url')
  setPreviewUrl = (body: PreviewAddress) => this.request<PreviewAddress>('PUT', '/v1/preview-url', { body })
  previews = (id: string) => this.request<PreviewList>('GET', sessionPath(id, '/previews'))
  createPreviewLink = (id: string, body: NewPreviewLink) =>
    this.request<PreviewLink>('POST', sessionPath(id, '/previews'), { body })
  createPairingCode = () => this.request<PairingCode>('POST', '/v1/pairing-codes')
  devices = () => this.request<DeviceList>('GET', '/v1/devices')
  renameDevice = (id: string, name: string) =>
    this.request<Device>('PUT', `/v1/devices/${encodeURIComponent(id)}/name`, { body: { name } })
  createShare = (id: string, body: NewShare = {}) =>
    this.request<ShareLink>('POST', sessionPath(id, '/shares'), { body })
  shares = (id: string) => this.request<ShareList>('GET', sessionPath(id, '/shares'))
  endShare = (id: string, share: string) =>
    this.request<void>('DELETE', sessionPath(id, `/shares/${encodeURIComponent(share)}`))
  revokeDevice = (id: string) => this.request<void>('DELETE', `/v1/devices/${encodeURIComponent(id)}`)
  changes = (id: string, query: ChangeListQuery = {}) =>
    this.request<Changes>('GET', sessionPath(id, '/changes'), { query, timeout: GIT_TIMEOUT_MS })
  diff = (id: string, { path, from, turn, scope, text }: DiffQuery) =>
    this.request<FileDiff>('GET', sessionPath(id, '/diff'), {
      query: { path, from, turn, scope, text },
      timeout: GIT_TIMEOUT_MS,
    })
  file = (id: string, path: string) => this.request<FolderFile>('GET', sessionPath(id, '/file'), { query: { path } })
  files = (id: string, query: FilesQuery) =>
    this.request<FileList>('GET', sessionPath(id, '/files'), { query, timeout: GIT_TIMEOUT_MS })
  /** A file of the session's folder. With `write`, it goes there piece by piece. */
  raw = (id: string, path: string, write?: RequestOptions['write']) =>
    this.download(sessionPath(id, '/raw'), { query: { path }, write })
  /** One side of a changed file. */
  version = (id: string, query: VersionQuery, write?: RequestOptions['write']) =>
    this.download(sessionPath(id, '/version'), { query, write, timeout: GIT_TIMEOUT_MS })
  git = (id: string, query: GitQuery = {}) =>
    this.request<GitState>('GET', sessionPath(id, '/git'), { query, timeout: 2 * GIT_TIMEOUT_MS })
  /** Answers when it is done. Safe to repeat with the same `id`. */
  gitAction = (id: string, body: GitAction) =>
    this.request<GitResult>('POST', sessionPath(id, '/git'), { body, ...RUNS_HOOKS })
  pushStatus = () => this.request<PushStatus>('GET', '/v1/push')
  subscribePush = (body: PushSubscription) => this.request<void>('PUT', '/v1/push/subscription', { body })
  unsubscribePush = () => this.request<void>('DELETE', '/v1/push/subscription')
  testPush = () => this.request<Notification>('POST', '/v1/push/test')
  reportPresence = (body: Presence) => this.request<void>('POST', '/v1/presence', { body, keepalive: true })

  /** One page of results. It may take minutes while an index is built, unless the query has `wait`. */
  search(query: SearchQuery, options?: Pick<RequestOptions, 'aborter' | 'timeout'>): Promise<SearchResults> {
    return this.request('GET', '/v1/search', { query, timeout: SEARCH_TIMEOUT_MS, ...options })
  }

  /** Gives a whole session to `write`, piece by piece. Resolves with a name for the file; rejects if it is cut short. */
  async export(id: string, format: ExportFormat, write: NonNullable<RequestOptions['write']>): Promise<string> {
    return (await this.download(sessionPath(id, '/export'), { query: { format }, write })).name ?? id
  }
}
