import type { Device, DeviceList, PairingCode } from '../../schemas/access.ts'
import type { Controls } from '../../schemas/controls.ts'
import type { FileList, FilesQuery, VersionQuery } from '../../schemas/files.ts'
import type { FleetStatus } from '../../schemas/fleet.ts'
import type { GitAction, GitQuery, GitResult, GitState } from '../../schemas/git.ts'
import type { CostQuery, Costs } from '../../schemas/costs.ts'
import type { DiskUse } from '../../schemas/housekeeping.ts'
import type {
  AgentStatus,
  BlobInfo,
  NewSession,
  ServerInfo,
  SessionList,
  SessionListQuery,
} from '../../schemas/http.ts'
import type { HandBack, ImportList, ImportListQuery, ImportRequest, NewestMessages } from '../../schemas/imports.ts'
import type { Addresses, Folder, NewFolder, PublicUrlCheck, RecentFolders } from '../../schemas/machine.ts'
import type { NewPreviewLink, PreviewAddress, PreviewLink, PreviewList, PreviewSetup } from '../../schemas/previews.ts'
import type { Notification, Presence, PushStatus, PushSubscription } from '../../schemas/notifications.ts'
import type { ChangeListQuery, Changes, DiffQuery, FileDiff, FolderFile } from '../../schemas/review.ts'
import type { ExportFormat, SearchQuery, SearchResults } from '../../schemas/search.ts'
import type { Session } from '../../schemas/session.ts'
import type { NewShare, ShareLink, ShareList } from '../../schemas/shares.ts'
import type { CheckoutProgress, RepositoryInfo, Worktree, WorktreeList } from '../../schemas/worktrees.ts'
import { createSession, type CreateOptions } from './create-session.ts'
import { sessionPath, type Bytes, type Query, type RequestOptions } from './http.ts'
import { Observable } from './observable.ts'

export const WIPE_TIMEOUT_MS = 2 * 60_000
/** Git can be slow in a large repository. */
const GIT_TIMEOUT_MS = 60_000
const READS_TREES = { timeout: 10 * 60_000 }
const RUNS_HOOKS = { timeout: 30 * 60_000 }
const SEARCH_TIMEOUT_MS = 15 * 60_000
/** The answer comes once a whole history is stored. */
const READS_HISTORY = { timeout: 10 * 60_000 }

/**
 * A client's plain requests: one method for each route, which changes nothing that the device keeps. In a fleet,
 * `machine` names the member that is to answer.
 */
export abstract class Routes<View> extends Observable<View> {
  abstract request<Result = unknown>(method: string, path: string, options?: RequestOptions): Promise<Result>
  abstract download(path: string, options?: RequestOptions): Promise<Bytes>

  #get<Result>(path: string, query?: Query, timeout?: number) {
    return this.request<Result>('GET', path, { query, timeout })
  }

  server = (machine?: string) => this.#get<ServerInfo>('/v1/server', { machine })
  /** Safe to repeat with the same `id`. It makes one up if there is none, and retries with it. */
  createSession = (body: NewSession, options?: CreateOptions) => createSession(this.request.bind(this), body, options)
  sessions = (query: SessionListQuery = {}, timeout?: number) => this.#get<SessionList>('/v1/sessions', query, timeout)
  costs = (query: CostQuery = {}) => this.#get<Costs>('/v1/costs', query)
  diskUse = () => this.#get<DiskUse>('/v1/disk')
  worktree = (id: string) => this.#get<Worktree>(sessionPath(id, '/worktree'), {}, GIT_TIMEOUT_MS)
  keptWorktrees = () => this.#get<WorktreeList>('/v1/worktrees', {}, READS_TREES.timeout)
  /** One that has work goes only if `discard` is its `fingerprint`. */
  removeWorktree = (name: string, discard?: string) =>
    this.request<void>('DELETE', `/v1/worktrees/${encodeURIComponent(name)}`, { query: { discard }, ...READS_TREES })
  session = (id: string) => this.#get<Session>(sessionPath(id))
  controls = (id: string) => this.#get<Controls>(sessionPath(id, '/controls'))
  imports = (query: ImportListQuery = {}) => this.#get<ImportList>('/v1/imports', query)
  importSession = (body: ImportRequest) => this.request<Session>('POST', '/v1/imports', { body, ...READS_HISTORY })
  newestMessages = (query: ImportRequest) => this.#get<NewestMessages>('/v1/imports/newest', query)
  forkSession = (id: string, body?: { at?: number; worktree?: boolean }) =>
    this.request<Session>('POST', sessionPath(id, '/fork'), { body, ...READS_HISTORY })
  takeOver = (id: string) => this.request<Session>('POST', sessionPath(id, '/take-over'), READS_HISTORY)
  handBack = (id: string) => this.request<HandBack>('POST', sessionPath(id, '/hand-back'))
  upload = (id: string, bytes: Bytes) => this.request<BlobInfo>('POST', sessionPath(id, '/blobs'), { bytes })
  blob = (id: string, blob: string) => this.download(sessionPath(id, `/blobs/${encodeURIComponent(blob)}`))
  folder = (query: { path?: string; agent?: string; machine?: string } = {}) => this.#get<Folder>('/v1/folders', query)
  /** Makes a folder, or with `url` clones a repository into one. */
  createFolder = (body: NewFolder) => this.request<Folder>('POST', '/v1/folders', { body, ...RUNS_HOOKS })
  checkout = (id: string, machine?: string) =>
    this.#get<CheckoutProgress>(`/v1/checkouts/${encodeURIComponent(id)}`, { machine })
  /** The creation with this `id` is then refused with `checkout_stopped`. */
  stopCheckout = (id: string, machine?: string) =>
    this.request<void>('DELETE', `/v1/checkouts/${encodeURIComponent(id)}`, { query: { machine } })
  repository = (path: string, machine?: string) => this.#get<RepositoryInfo>('/v1/repository', { path, machine })
  agentStatus = (name: string, machine?: string) =>
    this.#get<AgentStatus>(`/v1/agents/${encodeURIComponent(name)}/status`, { machine })
  recentFolders = (machine?: string) => this.#get<RecentFolders>('/v1/recent-folders', { machine })
  fleet = () => this.#get<FleetStatus>('/v1/fleet')
  forgetMember = (name: string) =>
    this.request<void>('DELETE', `/v1/fleet/members/${encodeURIComponent(name)}`, { timeout: WIPE_TIMEOUT_MS })
  addresses = () => this.#get<Addresses>('/v1/addresses')
  checkPublicUrl = (url: string, login?: string) =>
    this.request<PublicUrlCheck>('POST', '/v1/public-url/check', { body: { url, login } })
  setPublicUrl = (url: string, login?: string) =>
    this.request<Addresses>('PUT', '/v1/public-url', { body: { url, login } })
  previewUrl = () => this.#get<PreviewSetup>('/v1/preview-url')
  setPreviewUrl = (body: PreviewAddress) => this.request<PreviewAddress>('PUT', '/v1/preview-url', { body })
  previews = (id: string) => this.#get<PreviewList>(sessionPath(id, '/previews'))
  createPreviewLink = (id: string, body: NewPreviewLink) =>
    this.request<PreviewLink>('POST', sessionPath(id, '/previews'), { body })
  createPairingCode = () => this.request<PairingCode>('POST', '/v1/pairing-codes')
  devices = () => this.#get<DeviceList>('/v1/devices')
  renameDevice = (id: string, name: string) =>
    this.request<Device>('PUT', `/v1/devices/${encodeURIComponent(id)}/name`, { body: { name } })
  createShare = (id: string, body: NewShare = {}) =>
    this.request<ShareLink>('POST', sessionPath(id, '/shares'), { body })
  shares = (id: string) => this.#get<ShareList>(sessionPath(id, '/shares'))
  endShare = (id: string, share: string) =>
    this.request<void>('DELETE', sessionPath(id, `/shares/${encodeURIComponent(share)}`))
  revokeDevice = (id: string) => this.request<void>('DELETE', `/v1/devices/${encodeURIComponent(id)}`)
  changes = (id: string, query: ChangeListQuery = {}) =>
    this.#get<Changes>(sessionPath(id, '/changes'), query, GIT_TIMEOUT_MS)
  diff = (id: string, { path, from, turn, scope, text }: DiffQuery) =>
    this.#get<FileDiff>(sessionPath(id, '/diff'), { path, from, turn, scope, text }, GIT_TIMEOUT_MS)
  file = (id: string, path: string) => this.#get<FolderFile>(sessionPath(id, '/file'), { path })
  files = (id: string, query: FilesQuery) => this.#get<FileList>(sessionPath(id, '/files'), query, GIT_TIMEOUT_MS)
  /** A file of the session's folder. With `write`, it goes there piece by piece. */
  raw = (id: string, path: string, write?: RequestOptions['write']) =>
    this.download(sessionPath(id, '/raw'), { query: { path }, write })
  /** One side of a changed file. */
  version = (id: string, query: VersionQuery, write?: RequestOptions['write']) =>
    this.download(sessionPath(id, '/version'), { query, write, timeout: GIT_TIMEOUT_MS })
  git = (id: string, query: GitQuery = {}) => this.#get<GitState>(sessionPath(id, '/git'), query, 2 * GIT_TIMEOUT_MS)
  /** Answers when it is done. Safe to repeat with the same `id`. */
  gitAction = (id: string, body: GitAction) =>
    this.request<GitResult>('POST', sessionPath(id, '/git'), { body, ...RUNS_HOOKS })
  pushStatus = () => this.#get<PushStatus>('/v1/push')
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
