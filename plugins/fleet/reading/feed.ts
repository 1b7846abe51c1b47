import type { TextDelta } from '../../../schemas/frames.ts'
import type { Session } from '../../../schemas/session.ts'
import { foldDrafts, type Draft } from '../../../lib/drafts.ts'
import { toJson } from '../../../lib/text.ts'
import type { FeedWatcher, SessionFeed } from '../../session-directory/index.ts'
import { differsBeyondHead, type Snapshot } from '../../session-lifecycle/index.ts'
import { parseEntry, type Entry, type LogReader } from '../../transcript-storage/index.ts'
import { coalesce } from '../coalesce.ts'
import type { Query } from '../connection.ts'
import { deltasBetween, endedDrafts } from '../draft-changes.ts'
import { notCopied } from '../problems.ts'
import type { CopiedRecord } from '../record.ts'
import { entriesOf } from './log.ts'

/** More new events than this are read a page at a time. */
const MAX_NEW_EVENTS = 50
const PAGE_BYTES = 256 * 1024

/** All that is new since a head (`$2`) and two versions (`$3`, `$4`), as of one moment. */
const NEWS = `
  SELECT version, CASE WHEN version <> $3 THEN record END AS record,
    (SELECT string_agg(json, E'\\n' ORDER BY pos) FROM events
     WHERE session = key AND pos > $2 AND pos <= head AND head - $2 <= ${MAX_NEW_EVENTS}) AS events,
    d.first, d.last, d.deltas
  FROM sessions, LATERAL (
    SELECT min(version) AS first, max(version) AS last,
      string_agg(json, ',' ORDER BY version) FILTER (WHERE version > $4) AS deltas
    FROM deltas WHERE session = key) d
  WHERE key = $1 AND id IS NOT NULL`

interface News {
  version: number
  record: string | null
  events: string | null
  /** The versions of the oldest and newest deltas. */
  first: number | null
  last: number | null
  deltas: string | null
}

const asNewDraft = (draft: Draft) => ({ ...draft, life: { dropped: false }, resets: 0 })

export interface FeedSource {
  log: LogReader
  query: Query
  /** The session as this server shows it. */
  present(record: CopiedRecord): Session
  /** The feed has read a record, perhaps before the list did. */
  learned(record: CopiedRecord, version: number): void
  /** The feed has ended, and must not be handed out again. */
  ended(): void
}

/** Another machine's session while clients follow it here. To their subscribers it is as a live session is. */
export class RemoteFeed implements SessionFeed {
  /** Reads what is new, and tells the watchers. */
  readonly pull = coalesce(() => this.#pull())
  readonly #key: string
  readonly #source: FeedSource
  readonly #watchers = new Set<FeedWatcher>()
  #record: CopiedRecord
  #state: Snapshot | undefined
  #version = -1
  #stream: Pick<News, 'first' | 'last'> & { drafts: Draft[] } = { first: null, last: null, drafts: [] }
  #usedAt = performance.now()
  #ended = false

  constructor(key: string, record: CopiedRecord, source: FeedSource) {
    this.#key = key
    this.#record = record
    this.#source = source
  }

  get state() {
    return this.#state!
  }

  get ended() {
    return this.#ended
  }

  /** In milliseconds. */
  get unusedFor() {
    return this.#watchers.size > 0 ? 0 : performance.now() - this.#usedAt
  }

  /** Resolves once it has a state, unless it has ended. */
  async use() {
    this.#usedAt = performance.now()
    if (!this.#state) await this.pull()
  }

  watch(watcher: FeedWatcher) {
    this.#watchers.add(watcher)
    return () => {
      this.#watchers.delete(watcher)
      this.#usedAt = performance.now()
    }
  }

  end(why: 'deleted' | 'replaced') {
    if (this.#ended) return
    this.#ended = true
    this.#source.ended()
    for (const watcher of this.#watchers) watcher[why]?.()
  }

  /** A database that has crashed or been restored may give the same versions to other changes. */
  forgetVersions() {
    this.#version = -1
    this.#stream = { ...this.#stream, first: null, last: null }
  }

  /** Tells the watchers if the session looks different with the same record, as when its machine has gone away. */
  presentAgain() {
    if (this.#state) this.#publish([])
  }

  async #pull() {
    const { head, machine } = (this.#state ?? this.#record).session
    const values = [this.#key, this.#state ? head : 2 ** 31 - 1, this.#version, this.#stream.last ?? 0]
    const [news] = await this.#source.query<News>(NEWS, values)
    if (this.#ended) return
    // If it is deleted, the list will say so.
    if (!news) throw notCopied(machine)
    // Versions start over in a database that was restored.
    if ((news.last ?? Infinity) < (this.#stream.last ?? 0)) return this.end('replaced')
    const entries = entriesOf(news.events)
    if (news.record) {
      const record: CopiedRecord = JSON.parse(news.record)
      this.#source.learned(record, news.version)
      const to = record.session.head
      if (this.#state && to < head) return this.end('replaced')
      if (this.#state && to > head + entries.length) await this.#publishUpTo(to)
      this.#record = record
      this.#version = news.version
    }

    let drafts: Draft[] = news.first === this.#stream.first ? this.#stream.drafts : []
    for (const delta of JSON.parse(`[${news.deltas ?? ''}]`).flat() as TextDelta[])
      drafts = foldDrafts(drafts, delta, () => ({}))
    this.#stream = { first: news.first, last: news.last, drafts }
    this.#publish(entries)
  }

  async #publishUpTo(to: number) {
    const { id, head } = this.state.session
    for await (const page of this.#source.log.pages(id, { from: head + 1, to, bytes: PAGE_BYTES })) {
      if (this.#ended) return
      const { session } = this.#record
      this.#record = { ...this.#record, session: { ...session, head: session.head + page.length } }
      this.#publish(page, [])
    }
  }

  #publish(entries: Entry[], streaming = this.#stream.drafts) {
    if (this.#ended) return
    const before = this.#state
    const session = this.#source.present(this.#record)
    const work = this.#record.open
    if (session.away) streaming = []
    if (!before) {
      this.#state = { session, work, drafts: streaming.map(asNewDraft) }
      return
    }

    // A client ends a draft by itself when the event of its text comes.
    let known = before.drafts
    for (const entry of entries) if (known.length > 0) known = foldDrafts(known, parseEntry(entry), (_, old) => old!)
    const drafts = streaming.map((draft) => {
      const old = known.find(({ id }) => id === draft.id)
      if (!old) return asNewDraft(draft)
      return { ...draft, life: old.life, resets: old.resets + Number(!draft.text.startsWith(old.text)) }
    })
    const dropped = endedDrafts(known, drafts)
    for (const { life } of dropped) life.dropped = true

    const rest: object[] = [
      ...dropped.map(({ id }) => ({ type: 'draft_dropped', id })),
      ...deltasBetween(known, drafts),
    ]
    if (differsBeyondHead(session, before.session)) rest.push({ type: 'session_state', session })
    this.#state = { session, work, drafts }
    const frames = [...entries, ...rest.map(toJson)]
    for (const watcher of this.#watchers) watcher.update(frames, before)
  }
}
