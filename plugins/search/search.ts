import { setTimeout as sleep } from 'node:timers/promises'
import type { SearchQuery, SearchResults } from '../../schemas/search.ts'
import { unlessDeleted } from '../../lib/refusal.ts'
import { abandonedRanges, isAbandoned } from '../../lib/visibility.ts'
import type { StorageReader } from '../transcript-storage/index.ts'
import { startAt, TOP } from './cursor.ts'
import type { Hit, SearchJob } from './find.ts'
import type { Indexer } from './indexer.ts'
import { fold, tidy } from './text.ts'
import { AMONG_TITLES, type Titles } from './titles.ts'

interface Sources {
  sessions: StorageReader['sessions']
  indexer: Indexer
  titles: Titles
}

/** Answers one request for a page of results. */
export async function search({ sessions, indexer, titles }: Sources, query: SearchQuery, signal?: AbortSignal) {
  const { q, wait, cursor, session, limit = 50, perSession = Infinity } = query
  const phrase = fold(tidy(q))
  const findAll = (job: SearchJob) => indexer.finder.findAll(job, signal)
  const serialOf = async (id: string) => (await sessions.mark(id)).serial

  /** A session that is being deleted is left out. */
  async function described(hits: Hit[]) {
    const ids = [...new Set(hits.map(({ result }) => result.sessionId))]
    const records = await Promise.all(ids.map((id) => sessions.get(id).catch(unlessDeleted)))
    return hits.flatMap(({ result }) => {
      const found = records[ids.indexOf(result.sessionId)]?.session
      if (!found) return []
      const abandoned = isAbandoned(abandonedRanges(found.rewinds ?? []), result.pos) || undefined
      return { ...result, abandoned, title: found.title, cwd: found.cwd }
    })
  }

  /** The titles of the sessions before the one with the serial `below`. */
  function titleHits(below: number) {
    return titles.find(phrase, limit + 1, async ({ id, serial }) => {
      if (serial >= below || id !== (session ?? id)) return false
      const inside = await findAll({ terms: [phrase], from: startAt(serial), oldest: serial, limit: 1, perSession })
      return inside.length === 0
    })
  }

  /** The text as it was typed, first in titles, or, only if nothing has that, its words. */
  async function findPage(): Promise<SearchResults> {
    const only = session === undefined ? undefined : await serialOf(session)
    const [mode, serial = TOP, number = TOP, taken = 0] = cursor?.split('-').map(Number) ?? []
    const atStart = !cursor || serial === AMONG_TITLES
    const from = serial > (only ?? TOP) || atStart ? startAt(only ?? TOP) : { serial, number, taken }
    const job = { from, oldest: only ?? 0, limit: limit + 1, perSession }

    const words = [...new Set(phrase.split(' '))].filter(Boolean)
    let hits = mode === 1 ? [] : await findAll({ ...job, terms: [phrase] })
    if (atStart) hits = [...(await titleHits(number)), ...hits]
    const loose = cursor ? mode === 1 : hits.length === 0 && words.length > 1
    if (loose) hits = await findAll({ ...job, terms: words })

    const last = hits.length > limit ? hits[limit - 1]?.after : undefined
    return {
      results: await described(hits.slice(0, limit)),
      next: last && [+loose, last.serial, last.number, last.taken].join('-'),
      loose: (loose && hits.length > 0) || undefined,
    }
  }

  if (!phrase) return { results: [] }
  const timeout = wait === undefined ? [] : [sleep(wait, false, { ref: false })]
  return indexer.using(async (): Promise<SearchResults> => {
    for (;;) {
      const { losses } = indexer
      const caughtUp = await Promise.race([indexer.catchUp().then(() => true), ...timeout])
      const page = await findPage()
      if (!caughtUp) return { ...page, indexing: indexer.progress }
      if (losses === indexer.losses) return page
    }
  })
}
