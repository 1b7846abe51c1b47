import type { ListFrame } from '../../schemas/frames.ts'
import type { SessionList, SessionListQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { SAVE_DELAY_MS, type ClientDeps } from './feed.ts'
import type { Problem } from './http.ts'
import { Observable } from './observable.ts'
import { backoff, ignore, Timer } from './platform.ts'
import { Socket, type Connection } from './socket.ts'

export interface SessionListView {
  /** In the order of `compareSessions`. */
  sessions: Session[]
  /** There are more: `loadMore`. */
  more: boolean
  /** There is nothing to show yet, from the cache or the server. */
  loading: boolean
  /** It is the server's list, not the device's copy. */
  live: boolean
  connection: Connection
  problem: Problem | undefined
}

export type SessionFilter = Pick<SessionListQuery, 'archived' | 'status' | 'folder'>

export const passes = (session: Session, { archived = false, status, folder }: SessionFilter) =>
  session.archived === archived &&
  (!status || session.status === status) &&
  (!folder || session.cwd === folder || session.repository === folder)

/** Those that wait for an answer first, then the newest first. */
export const compareSessions = (a: Session, b: Session) =>
  Number(b.status === 'waiting') - Number(a.status === 'waiting') || b.updatedAt - a.updatedAt

const PAGE_SIZE = 100

/** The socket sends only changes, so the list is fetched after each connect, and changes meanwhile are laid over it. */
export class SessionWatcher extends Observable<SessionListView> {
  #deps: ClientDeps
  #filter: SessionFilter
  #key: string
  #socket: Socket<ListFrame>
  #sessions: Map<string, Session> | undefined
  #pages = 1
  #next: string | undefined
  #live = false
  #problem: Problem | undefined
  /** The fetch whose result counts, and the changes since it began. */
  #fetching: { changes: ListFrame[]; done?: Promise<void> } | undefined
  #retryTimer = new Timer()
  #saveTimer = new Timer()

  constructor(deps: ClientDeps, filter: SessionFilter) {
    super(deps.schedule)
    this.#deps = deps
    this.#filter = filter
    this.#key = filter.archived ? 'archived' : 'sessions'
    this.#socket = new Socket(deps.remote, {
      path: '/v1/socket',
      query: () => ({ waiting: true }),
      // A browser opens one socket to a server at a time, and the conversation on screen matters more.
      after: () => Promise.all([...deps.outbox.channels].map(({ started }) => started)),
      onFrame: (frame) => {
        this.#fetching?.changes.push(frame)
        if (this.#apply(frame)) this.#updated()
      },
      onChange: (connection) => {
        this.#live = false
        this.#fetching = this.#problem = undefined
        this.#retryTimer.clear()
        if (connection === 'open') this.#refresh()
        if (this.#saveTimer.pending) this.#save()
        this.changed()
      },
    })
    deps.store
      .get<Session[]>(this.#key)
      .then((copy) => {
        this.#sessions ??= copy && new Map(copy.filter((each) => passes(each, filter)).map((each) => [each.id, each]))
        this.changed()
      })
      .catch(ignore)
  }

  protected build(): SessionListView {
    const { connection, problem } = this.#socket
    return {
      sessions: [...(this.#sessions?.values() ?? [])].sort(compareSessions),
      more: this.#next !== undefined,
      loading: !this.#sessions && !this.#problem && (connection === 'connecting' || connection === 'open'),
      live: this.#live,
      connection,
      problem: connection === 'connecting' ? undefined : (problem ?? this.#problem),
    }
  }

  async loadMore(): Promise<void> {
    await (this.#fetching?.done ?? (this.#next !== undefined && this.#fetch(this.#next)))
  }

  close() {
    this.#socket.close()
  }

  #refresh(failures = 0) {
    this.#fetch().catch((error: Problem) => {
      if (this.#socket.connection !== 'open' || this.#fetching || this.#live) return
      this.#problem = error
      this.#retryTimer.set(backoff(this.#deps.remote.timing, failures), () => this.#refresh(failures + 1))
      this.changed()
    })
  }

  /** Without a cursor it fetches anew as much as was loaded, so that a reconnect does not shorten the list. */
  #fetch(cursor?: string) {
    const fetching: { changes: ListFrame[]; done?: Promise<void> } = (this.#fetching = { changes: [] })
    const limit = cursor ? PAGE_SIZE : Math.min(1000, PAGE_SIZE * this.#pages)
    const query = { cursor, limit, ...this.#filter }
    fetching.done = this.#deps.remote
      .request<SessionList>('GET', '/v1/sessions', { query })
      .then(({ sessions, next }) => {
        if (this.#fetching !== fetching) return
        if (cursor) this.#pages++
        else this.#sessions = new Map()
        for (const session of sessions) this.#sessions?.set(session.id, session)
        for (const frame of fetching.changes) this.#apply(frame)
        this.#next = next
        this.#live ||= !cursor
        this.#problem = undefined
        this.#updated()
      })
      .finally(() => {
        if (this.#fetching === fetching) this.#fetching = undefined
      })
    return fetching.done
  }

  #apply(frame: ListFrame) {
    if (frame.type === 'session_deleted') {
      void this.#deps.cache.forget(frame.id)
      return this.#sessions?.delete(frame.id)
    }
    if (frame.type !== 'session_state') return false
    const { session } = frame
    return passes(session, this.#filter) ? this.#sessions?.set(session.id, session) : this.#sessions?.delete(session.id)
  }

  #updated() {
    this.changed()
    if (!this.#saveTimer.pending) this.#saveTimer.set(SAVE_DELAY_MS, () => this.#save())
  }

  #save() {
    this.#saveTimer.clear()
    // A narrowed list starts from the copy of the whole one, and must not replace it.
    if (this.#filter.status || this.#filter.folder) return
    const sessions = [...(this.#sessions?.values() ?? [])].sort(compareSessions)
    this.#deps.store.set(this.#key, sessions.slice(0, PAGE_SIZE)).catch(ignore)
  }
}
