import { setTimeout as sleep } from 'node:timers/promises'
import type { SearchQuery, SearchResults } from '../../schemas/search.ts'
import type { Session } from '../../schemas/session.ts'
import { sessionNotFound } from '../../lib/refusal.ts'
import type { StorageReader } from '../transcript-storage/index.ts'
import type { Cursor, Hit, SearchJob } from './find.ts'
import { unlessDeleted, type Indexer } from './indexer.ts'
import { fold, tidy } from './text.ts'

const TOP = 2 ** 30
const startAt = (serial: number): Cursor => ({ serial: Math.min(serial, TOP), number: TOP, taken: 0 })

/** One request for a page of results. */
export class Search {
  readonly #storage: StorageReader
  readonly #indexer: Indexer
  readonly #query: SearchQuery
  readonly #signal: AbortSignal

  constructor(storage: StorageReader, indexer: Indexer, query: SearchQuery, signal: AbortSignal) {
    this.#storage = storage
    this.#indexer = indexer
    this.#query = query
    this.#signal = signal
  }

  async run(): Promise<SearchResults> {
    const indexer = this.#indexer
    const { q, wait } = this.#query
    const phrase = fold(tidy(q))
    if (!phrase) return { results: [] }
    const impatience = wait === undefined ? [] : [sleep(wait, false, { ref: false })]
    return indexer.using(async () => {
      for (;;) {
        const { losses } = indexer
        const whole = await Promise.race([indexer.catchUp().then(() => true), ...impatience])
        const page = await this.#page(phrase)
        if (!whole) return { ...page, indexing: indexer.progress }
        if (losses === indexer.losses) return page
      }
    })
  }

  /** The text as it was typed or, only if nothing has that, its words. */
  async #page(phrase: string): Promise<SearchResults> {
    const { cursor, session, limit = 50, perSession = Infinity } = this.#query
    const only = session === undefined ? undefined : await this.#serialOf(session)
    const [mode, serial = TOP, number = TOP, taken = 0] = cursor?.split('-').map(Number) ?? []
    const from = serial > (only ?? TOP) || !cursor ? startAt(only ?? TOP) : { serial, number, taken }
    const job = { from, oldest: only ?? 0, limit: limit + 1, perSession }

    const words = [...new Set(phrase.split(' '))].filter(Boolean)
    let hits = mode === 1 ? [] : await this.#find({ ...job, terms: [phrase] })
    const loose = cursor ? mode === 1 : hits.length === 0 && words.length > 1
    if (loose) hits = await this.#find({ ...job, terms: words })

    const last = hits.length > limit ? hits[limit - 1]?.after : undefined
    return {
      results: await this.#described(hits.slice(0, limit)),
      next: last && [+loose, last.serial, last.number, last.taken].join('-'),
      loose: (loose && hits.length > 0) || undefined,
    }
  }

  async #find(job: SearchJob) {
    const hits: Hit[] = []
    for (let from: Cursor | undefined = job.from; from && hits.length < job.limit && !this.#signal.aborted;) {
      const slice: { hits: Hit[]; rest?: Cursor } = await this.#indexer.thread.run('find', {
        ...job,
        from,
        limit: job.limit - hits.length,
      })
      hits.push(...slice.hits)
      from = slice.rest
    }
    return hits
  }

  async #serialOf(id: string) {
    const log = (await this.#storage.sessions.marks()).find((each) => each.id === id)
    if (!log) throw sessionNotFound()
    return log.serial
  }

  /** A session that is being deleted is left out. */
  async #described(hits: Hit[]) {
    const ids = new Set(hits.map(({ result }) => result.sessionId))
    const sessions = new Map<string, Session>()
    for (const id of ids) {
      const record = await this.#storage.sessions.get(id).catch(unlessDeleted)
      if (record) sessions.set(id, record.session)
    }
    return hits.flatMap(({ result }) => {
      const session = sessions.get(result.sessionId)
      return session ? { ...result, title: session.title, cwd: session.cwd } : []
    })
  }
}
