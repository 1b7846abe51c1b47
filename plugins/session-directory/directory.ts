import { EventEmitter } from 'node:events'
import type { PendingWipe } from '../../schemas/housekeeping.ts'
import type { SessionListQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { isSessionGone, unlessDeleted } from '../../lib/refusal.ts'
import type { Lifecycle } from '../session-lifecycle/index.ts'
import {
  LogReader,
  pageOf,
  type BlobReader,
  type MessageRange,
  type SessionReader,
  type Span,
  type Storage,
  type StorageReader,
  type Wipe,
} from '../transcript-storage/index.ts'
import type { OtherSessions, SessionFeed } from './other-sessions.ts'

class RoutedLog extends LogReader {
  readonly #logOf: (id: string) => LogReader

  constructor(blobs: BlobReader, logOf: (id: string) => LogReader) {
    super(blobs)
    this.#logOf = logOf
  }

  read = (id: string, span: Span) => this.#logOf(id).read(id, span)
  count = (id: string, span: Span) => this.#logOf(id).count(id, span)
  messages = (id: string, which: MessageRange) => this.#logOf(id).messages(id, which)
  reach = (id: string, span: Span) => this.#logOf(id).reach(id, span)
}

const newestFirst = <Item extends { serial: number }>(own: Item[], others?: Item[]) =>
  others ? own.concat(others).sort((a, b) => b.serial - a.serial) : own

interface DirectoryEvents {
  /** More than its `head` differs. */
  changed: [Session]
  /** Some log has more events, or can be read again. */
  logged: []
  deleted: [id: string]
}

/** Every session that this server can read: its own, and in a fleet those of the other machines. */
export class Directory extends EventEmitter<DirectoryEvents> implements StorageReader {
  readonly #storage: Storage
  readonly #lifecycle: Lifecycle
  readonly #wipes: Wipe[] = []
  readonly #pendingWipes: ((id: string) => PendingWipe | undefined)[] = []
  #others: OtherSessions | undefined

  readonly blobs: BlobReader = {
    recorded: (id, blob) => this.#readerOf(id).blobs.recorded(id, blob),
    has: (id, blob) => this.#readerOf(id).blobs.has(id, blob),
    content: (id, blob) => this.#readerOf(id).blobs.content(id, blob),
  }

  readonly log: LogReader = new RoutedLog(this.blobs, (id) => this.#readerOf(id).log)

  readonly sessions: SessionReader = {
    get: (id) => this.#readerOf(id).sessions.get(id),
    mark: (id) => this.#readerOf(id).sessions.mark(id),
    list: async (query) => this.#merge(await this.#storage.sessions.list(query), query),
    marks: async () => newestFirst(await this.#storage.sessions.marks(), await this.#others?.sessions.marks()),
    titles: async () => newestFirst(await this.#storage.sessions.titles(), await this.#others?.sessions.titles()),
  }

  constructor(storage: Storage, lifecycle: Lifecycle) {
    super()
    this.#storage = storage
    this.#lifecycle = lifecycle
    lifecycle.on('changed', ({ session, stateChanged, events }) => {
      if (stateChanged) this.emit('changed', session)
      if (events.length > 0) this.emit('logged')
    })
    lifecycle.on('deleted', (id) => this.emit('deleted', id))
  }

  /** Whoever includes them emits their changes here. */
  include(others: OtherSessions) {
    this.#others = others
  }

  /** Why the other machines' sessions may be missing from an answer. */
  async missing() {
    await this.#others?.ready
    const problem = this.#others?.problem
    return problem && { code: problem.code, message: problem.message }
  }

  isOwn(id: string) {
    return !this.#others?.has(id)
  }

  async get(id: string): Promise<Session> {
    const others = this.#others
    if (this.isOwn(id)) {
      try {
        return await this.#lifecycle.get(id)
      } catch (error) {
        if (!others || !isSessionGone(error)) throw error
      }
    }
    await others!.find(id)
    return (await others!.sessions.get(id)).session
  }

  async list(query: SessionListQuery) {
    const missing = await this.missing()
    const folders = query.folder === undefined ? undefined : [query.folder]
    return { ...(await this.#merge(await this.#lifecycle.list(query), { ...query, folders })), missing }
  }

  /** Watch the result at once. One of this machine's is loaded for it. */
  open(id: string): Promise<SessionFeed> {
    return this.isOwn(id) ? this.#lifecycle.open(id) : this.#others!.open(id)
  }

  /** For whoever keeps a copy of what any machine's sessions say. */
  includeInWipes(wipe: Wipe) {
    this.#wipes.push(wipe)
    this.#storage.eraser.include(wipe)
  }

  /** For whoever has copies elsewhere that a wipe does not wait for. */
  includeInPendingWipes(check: (id: string) => PendingWipe | undefined) {
    this.#pendingWipes.push(check)
  }

  /** Why a deleted session of this machine is not wiped everywhere yet, or nothing if it is. */
  async pendingWipe(id: string) {
    return (await this.#storage.eraser.pending(id)) ?? this.#pendingWipes.map((check) => check(id)).find(Boolean)
  }

  /** Wipes what this machine has kept of another's session. */
  async wipe(serial: number, id: string) {
    for (const wipe of this.#wipes) await wipe(serial, id)
  }

  #readerOf(id: string): StorageReader {
    return this.isOwn(id) ? this.#storage : this.#others!
  }

  async #merge(own: Awaited<ReturnType<SessionReader['list']>>, query: Parameters<SessionReader['list']>[0]) {
    if (!this.#others) return own
    const others = await this.#others.sessions.list(query)
    const listed = await Promise.all(
      [...own.sessions, ...others.sessions].map(async (session) => {
        const mark = await this.sessions.mark(session.id).catch(unlessDeleted)
        return mark ? { session, serial: mark.serial } : []
      }),
    )
    return pageOf(listed.flat(), query, !!(own.next ?? others.next))
  }
}
