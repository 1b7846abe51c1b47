import type { EventOf } from '../../schemas/events.ts'
import type { ListFrame } from '../../schemas/frames.ts'
import type { SessionList, SessionListQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { inInbox } from '../../lib/session-state.ts'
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
  /** With `more`: where the loaded pages end. Sessions that sort after it may be missing. */
  end: Session | undefined
  /** There is nothing to show yet, from the cache or the server. */
  loading: boolean
  /** It is the server's list, not the device's copy. */
  live: boolean
  /** With `withInbox`: what some sessions wait for, by their ids, for as long as the server vouches for it. */
  requests: Record<string, EventOf<'approval_request'>[]>
  connection: Connection
  problem: Problem | undefined
}

export interface SessionFilter extends Pick<SessionListQuery, 'archived' | 'status' | 'folder'> {
  /** Also holds every session that the `inbox` query lists, however far down it is. */
  withInbox?: boolean
}

export const passes = (session: Session, { archived = false, status, folder, withInbox }: SessionFilter) =>
  (session.archived === archived || (!!withInbox && inInbox(session))) &&
  (!status || session.status === status) &&
  (!folder || session.cwd === folder || session.repository === folder)

/** Those that wait for an answer first, then the newest first. */
export const compareSessions = (a: Session, b: Session) =>
  Number(b.status === 'waiting') - Number(a.status === 'waiting') || b.updatedAt - a.updatedAt

const PAGE_SIZE = 100
const LARGEST_PAGE = 1000

interface Fetching {
  /** The changes since it began. */
  changes: ListFrame[]
  cursor?: string
  done?: Promise<void>
}

/** The socket sends only changes, so the list is fetched after each connect, and changes meanwhile are laid over it. */
export class SessionWatcher extends Observable<SessionListView> {
  #deps: ClientDeps
  #filter: SessionFilter
  #key: string
  #socket: Socket<ListFrame>
  #sessions: Map<string, Session> | undefined
  #pages = 1
  #next: string | undefined
  #end: Session | undefined
  #live = false
  #requests: SessionListView['requests'] = {}
  #problem: Problem | undefined
  /** The fetch whose result counts. */
  #fetching: Fetching | undefined
  #retryTimer = new Timer()
  #saveTimer = new Timer()

  constructor(deps: ClientDeps, filter: SessionFilter) {
    super(deps.schedule)
    this.#deps = deps
    this.#filter = filter
    this.#key = filter.archived ? 'archived' : 'sessions'
    this.#socket = new Socket(deps.remote, {
      path: '/v1/socket',
      query: () => ({ waiting: true, requests: filter.withInbox || undefined }),
      // A browser opens one socket to a server at a time, and the conversation on screen matters more.
      after: () => Promise.all([...deps.outbox.channels].map(({ started }) => started)),
      onFrame: (frame) => {
        if (frame.type === 'open_requests') {
          this.#requests = { ...this.#requests, [frame.id]: frame.events }
          return this.changed()
        }
        this.#fetching?.changes.push(frame)
        if (!this.#apply(frame)) return
        this.#updated()
        this.#refill()
      },
      onChange: (connection) => {
        this.#live = false
        this.#requests = {}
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
      end: this.#end,
      loading: !this.#sessions && !this.#problem && (connection === 'connecting' || connection === 'open'),
      live: this.#live,
      requests: this.#requests,
      connection,
      problem: connection === 'connecting' ? undefined : (problem ?? this.#problem),
    }
  }

  async loadMore(): Promise<void> {
    const { cursor, done } = this.#fetching ?? {}
    if (done) await done
    if (cursor) return
    await (this.#fetching?.done ?? (this.#next !== undefined && this.#fetch(this.#next)))
  }

  close() {
    this.#socket.close()
  }

  #refresh(failures = 0) {
    this.#fetch().catch((error: Problem) => {
      if (this.#socket.connection !== 'open' || this.#fetching) return
      this.#problem = error
      this.#retryTimer.set(backoff(this.#deps.remote.timing, failures), () => this.#refresh(failures + 1))
      this.changed()
    })
  }

  /** Loads the next page once most of what was loaded has been archived or deleted. */
  #refill() {
    const end = this.#end
    if (!end || !this.#live || this.#fetching) return
    let left = 0
    for (const session of this.#sessions?.values() ?? [])
      if (compareSessions(session, end) <= 0 && ++left === PAGE_SIZE / 2) return
    this.#fetch(this.#next).catch(ignore)
  }

  /** Without a cursor it fetches anew as much as was loaded, so that a reconnect does not shorten the list. */
  #fetch(cursor?: string) {
    const fetching: Fetching = (this.#fetching = { changes: [], cursor })
    fetching.done = this.#load(fetching).then(
      () => {
        if (this.#fetching !== fetching) return
        this.#fetching = undefined
        this.#refill()
      },
      (error: unknown) => {
        // A newer fetch has taken the place of a refresh, but whoever asked for a page still waits for it.
        if (this.#fetching === fetching) this.#fetching = undefined
        else if (!cursor) return
        throw error
      },
    )
    return fetching.done
  }

  async #load(fetching: Fetching) {
    const { cursor } = fetching
    const { withInbox, ...filter } = this.#filter
    const list = (query: SessionListQuery) =>
      this.#deps.remote.request<SessionList>('GET', '/v1/sessions', { query: { ...filter, ...query } })
    const show = (sessions: Session[]) => {
      this.#sessions = new Map(sessions.map((session) => [session.id, session]))
      for (const frame of fetching.changes) this.#apply(frame)
      this.#updated()
    }

    const page = await list({ cursor, limit: cursor ? PAGE_SIZE : Math.min(LARGEST_PAGE, PAGE_SIZE * this.#pages) })
    if (this.#fetching !== fetching) return
    const end = (this.#end = page.next === undefined ? undefined : page.sessions.at(-1))
    this.#next = page.next
    this.#live ||= !cursor
    this.#problem = undefined
    const known = [...(this.#sessions?.values() ?? [])]
    if (cursor) {
      this.#pages++
      return show([...known, ...page.sessions])
    }
    // The page shows at once. What it cannot hold stays as it was until the inbox has come too.
    const isBeyond = (session: Session) => session.archived || (end && compareSessions(session, end) >= 0)
    show([...known.filter((session) => withInbox && inInbox(session) && isBeyond(session)), ...page.sessions])
    if (!withInbox) return

    const inbox: Session[] = []
    let next: string | undefined
    do {
      const part = await list({ inbox: true, cursor: next, limit: LARGEST_PAGE })
      if (this.#fetching !== fetching) return
      inbox.push(...part.sessions.filter(inInbox))
      next = part.next
    } while (next)
    show([...inbox, ...page.sessions])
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
    const inbox = this.#filter.withInbox ? sessions.slice(PAGE_SIZE).filter(inInbox).slice(0, PAGE_SIZE) : []
    this.#deps.store.set(this.#key, [...sessions.slice(0, PAGE_SIZE), ...inbox]).catch(ignore)
  }
}
