import type { DeviceList, PairingCode } from '../../schemas/access.ts'
import type { Controls } from '../../schemas/controls.ts'
import type { DiskUse } from '../../schemas/housekeeping.ts'
import type { BlobInfo, NewSession, ServerInfo, SessionList, SessionListQuery } from '../../schemas/http.ts'
import type { HandBack, ImportList, ImportListQuery, ImportRequest } from '../../schemas/imports.ts'
import type { Addresses, Folder, RecentFolders } from '../../schemas/machine.ts'
import type { Notification, Presence, PushStatus, PushSubscription } from '../../schemas/notifications.ts'
import type { Changes, DiffQuery, FileDiff, FolderFile } from '../../schemas/review.ts'
import type { ExportFormat, SearchQuery, SearchResults } from '../../schemas/search.ts'
import type { Session } from '../../schemas/session.ts'
import type { Worktree, WorktreeList } from '../../schemas/worktrees.ts'
import { createSession, type CreateOptions } from './create-session.ts'
import { sessionPath, type Bytes, type RequestOptions } from './http.ts'
import { Observable } from './observable.ts'

/** Git can be slow in a large repository. */
const GIT_TIMEOUT_MS = 60_000
const READS_TREES = { timeout: 10 * 60_000 }
const SEARCH_TIMEOUT_MS = 15 * 60_000
/** The answer comes once a whole history is stored. */
const READS_HISTORY = { timeout: 10 * 60_000 }

/** The routes that are only a request: they change nothing that the device keeps. */
export abstract class Routes<View> extends Observable<View> {
  abstract request<Result = unknown>(method: string, path: string, options?: RequestOptions): Promise<Result>
  abstract download(path: string, options?: RequestOptions): Promise<Bytes>

  server = () => this.request<ServerInfo>('GET', '/v1/server')
  /** Safe to repeat with the same `id`. It makes one up if there is none, and retries with it. */
  createSession = (body: NewSession, options?: CreateOptions) => createSession(this.request.bind(this), body, options)
  sessions = (query: SessionListQuery = {}, timeout?: number) =>
    this.request<SessionList>('GET', '/v1/sessions', { query, timeout })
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
  forkSession = (id: string) => this.request<Session>('POST', sessionPath(id, '/fork'), READS_HISTORY)
  takeOver = (id: string) => this.request<Session>('POST', sessionPath(id, '/take-over'), READS_HISTORY)
  handBack = (id: string) => this.request<HandBack>('POST', sessionPath(id, '/hand-back'))
  upload = (id: string, bytes: Bytes) => this.request<BlobInfo>('POST', sessionPath(id, '/blobs'), { bytes })
  blob = (id: string, blob: string) => this.download(sessionPath(id, `/blobs/${encodeURIComponent(blob)}`))
  folder = (query: { path?: string; agent?: string } = {}) => this.request<Folder>('GET', '/v1/folders', { query })
  recentFolders = () => this.request<RecentFolders>('GET', '/v1/recent-folders')
  addresses = () => this.request<Addresses>('GET', '/v1/addresses')
  setPublicUrl = (url: string) => this.request('PUT', '/v1/public-url', { body: { url } })
  createPairingCode = () => this.request<PairingCode>('POST', '/v1/pairing-codes')
  devices = () => this.request<DeviceList>('GET', '/v1/devices')
  revokeDevice = (id: string) => this.request<void>('DELETE', `/v1/devices/${encodeURIComponent(id)}`)
  changes = (id: string) => this.request<Changes>('GET', sessionPath(id, '/changes'), { timeout: GIT_TIMEOUT_MS })
  diff = (id: string, { path, from }: DiffQuery) =>
    this.request<FileDiff>('GET', sessionPath(id, '/diff'), { query: { path, from }, timeout: GIT_TIMEOUT_MS })
  file = (id: string, path: string) => this.request<FolderFile>('GET', sessionPath(id, '/file'), { query: { path } })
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
