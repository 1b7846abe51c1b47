import type { Context, LiveSession } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { catchUp, othersAmong, type Bookmark } from './catch-up.ts'
import type { Copies } from './copies.ts'
import type { Sources } from './sources.ts'

const TICK_MS = 700

/** Keeps the sessions that are in use in step with what other programs do to them. */
export class Follower {
  readonly bookmarks: KeyValueStore<Bookmark>
  readonly #context: Context
  readonly #sources: Sources
  readonly #copies: Copies
  /** In the order in which they are next looked at. */
  readonly #followed = new Set<LiveSession>()
  readonly #newest = new Map<LiveSession, Promise<void>>()
  /** A session that a terminal has open stays in use, so that the session list follows it too. */
  readonly #kept = new Map<LiveSession, () => void>()
  readonly #failing = new WeakSet<LiveSession>()
  #timer: NodeJS.Timeout | undefined

  constructor(context: Context, sources: Sources, copies: Copies) {
    this.#context = context
    this.#sources = sources
    this.#copies = copies
    this.bookmarks = context.storage.keyValues('bookmarks')
  }

  /** Resolves when all that was written before this call is in the log. */
  sync(live: LiveSession): Promise<void> {
    const release = live.hold()
    const run = async () => {
      const { session } = live.state
      if (!this.#sources.mayHaveMore(session)) return
      await catchUp(this.#context, this.bookmarks, await this.#sources.open(session.agent), live)
      await this.#copies.save(session.id)
    }
    const done: Promise<void> = (this.#newest.get(live) ?? Promise.resolve()).then(run, run).finally(() => {
      if (this.#newest.get(live) === done) this.#newest.delete(live)
      this.#keep(live, !!live.state.session.openInTerminal && this.#followed.has(live))
      release()
    })
    this.#newest.set(live, done)
    return done
  }

  /** Returns the way to stop. */
  follow(live: LiveSession) {
    this.#followed.add(live)
    const { id, agentSessionId, importing } = live.state.session
    // The copy may have a terminal's turns that the log lacks.
    if (agentSessionId !== undefined || importing !== undefined)
      void this.#copies.restore(id).then(() => this.#followed.has(live) && this.#syncAside(live))
    this.#schedule()
    return () => {
      this.#followed.delete(live)
      this.#keep(live, false)
    }
  }

  #keep(live: LiveSession, keep: boolean) {
    if (keep === this.#kept.has(live)) return
    if (keep) return void this.#kept.set(live, live.hold())
    this.#kept.get(live)?.()
    this.#kept.delete(live)
  }

  #syncAside(live: LiveSession) {
    if (this.#newest.has(live)) return
    this.sync(live).then(
      () => this.#failing.delete(live),
      (error: unknown) => {
        if (this.#followed.has(live) && !this.#failing.has(live))
          this.#context.log.warn(error, `Session ${live.state.session.id} could not be caught up`)
        this.#failing.add(live)
      },
    )
  }

  #schedule() {
    if (this.#timer || this.#followed.size === 0) return
    this.#timer = setTimeout(() => {
      void this.#tick()
        .catch((error: unknown) => this.#context.log.debug(error))
        .finally(() => {
          this.#timer = undefined
          this.#schedule()
        })
    }, TICK_MS).unref()
  }

  /** Syncs what a terminal has or had open, and one other session in turn, in case a program came and went unseen. */
  async #tick() {
    for (const agent of new Set([...this.#followed].map(({ state }) => state.session.agent))) {
      if (!this.#sources.catchesUp(agent)) continue
      const outside = await this.#sources.open(agent)
      const holders = (await outside.holders?.()) ?? []
      let spare = 1
      for (const live of Array.from(this.#followed)) {
        const { session, work } = live.state
        if (session.agent !== agent || session.agentSessionId === undefined) continue
        const open = session.openInTerminal || othersAmong(holders, session.agentSessionId, !!work.agent).length > 0
        if (!open && spare-- <= 0) continue
        this.#followed.delete(live)
        this.#followed.add(live)
        this.#syncAside(live)
      }
    }
  }
}
