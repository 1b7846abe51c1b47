import type { Session } from '../../schemas/session.ts'
import type { StorageReader } from '../transcript-storage/index.ts'
import type { Hit } from './find.ts'
import { snippetOf } from './snippet.ts'
import { fold, tidy } from './text.ts'

/** The serial in a cursor that is still among the titles. No session has it. */
export const AMONG_TITLES = 0

type Title = Awaited<ReturnType<StorageReader['sessions']['titles']>>[number] & { folded: string }

const withFolded = (row: Omit<Title, 'folded'>): Title => ({ ...row, folded: fold(tidy(row.title)) })

/** Titles change, so they are not indexed. They are kept in memory, since reading them takes longer than a search. */
export class Titles {
  readonly #sessions: StorageReader['sessions']
  /** By id, the newest session first. */
  #known: Map<string, Title> | undefined
  #changes = 0

  constructor(sessions: StorageReader['sessions']) {
    this.#sessions = sessions
  }

  /** Without a session, or with a new one, they are all read again. */
  changed(session?: Session) {
    this.#changes++
    const old = session && this.#known?.get(session.id)
    if (!old) return void (this.#known = undefined)
    const now = { ...old, title: session.title, updatedAt: session.updatedAt }
    this.#known?.set(old.id, now.title === old.title ? now : withFolded(now))
  }

  /**
   * The sessions whose title has the phrase, as results at their first event. Most titles repeat the first message, so
   * the caller says which are `wanted`: one that has the phrase inside has a better result.
   */
  async find(phrase: string, limit: number, wanted: (session: Title) => Promise<boolean>) {
    const hits: Hit[] = []
    for (const session of [...(await this.#all()).values()].filter(({ folded }) => folded.includes(phrase))) {
      const { id, serial, title, updatedAt } = session
      const found = snippetOf(tidy(title), [phrase])
      if (!found || !(await wanted(session))) continue
      const result = { sessionId: id, pos: 1, type: 'title', ts: updatedAt, ...found }
      if (hits.push({ result, after: { serial: AMONG_TITLES, number: serial, taken: 0 } }) === limit) break
    }
    return hits
  }

  async #all() {
    if (this.#known) return this.#known
    const before = this.#changes
    const read = new Map((await this.#sessions.titles()).map((row) => [row.id, withFolded(row)]))
    if (before === this.#changes) this.#known = read
    return read
  }
}
