import type { FastifyInstance } from 'fastify'
import { KeyedQueue } from '../../lib/queues.ts'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import { catchUp, othersAmong } from './catch-up.ts'
import type { Copies } from './copies.ts'
import type { Sources } from './sources.ts'

const TICK_MS = 700

/** Keeps the sessions that are in use in step with what other programs do to them. */
export class Follower {
  readonly #app: FastifyInstance
  readonly #sources: Sources
  readonly #copies: Copies
  /** In the order in which they are next looked at. */
  readonly #followed = new Set<SessionHandle>()
  readonly #syncs = new KeyedQueue<SessionHandle>()
  /** A session that a terminal has open stays in use, so that the session list follows it too. */
  readonly #kept = new Map<SessionHandle, () => void>()
  readonly #failing = new WeakSet<SessionHandle>()
  #timer: NodeJS.Timeout | undefined

  constructor(app: FastifyInstance, sources: Sources, copies: Copies) {
    this.#app = app
    this.#sources = sources
    this.#copies = copies
  }

  /** Resolves when all that was written before this call is in the log. */
  async sync(live: SessionHandle) {
    const release = live.hold()
    try {
      await this.#syncs.run(live, async () => {
        if (!this.#sources.mayHaveMore(live.session)) return
        await catchUp(this.#app.storage, await this.#sources.open(live.session.agent), live)
        await this.#copies.save(live.session.id)
      })
    } finally {
      this.#keep(live, !!live.session.openInTerminal && this.#followed.has(live))
      release()
    }
  }

  /** Polls for the session's changes until the result is called. */
  follow(live: SessionHandle) {
    this.#followed.add(live)
    const { id, agentSessionId, importing } = live.session
    // The copy may have a terminal's turns that the log lacks.
    if (agentSessionId !== undefined || importing !== undefined)
      void this.#copies.restore(id).then(() => this.#followed.has(live) && this.#syncInBackground(live))
    this.#schedule()
    return () => {
      this.#followed.delete(live)
      this.#keep(live, false)
    }
  }

  #keep(live: SessionHandle, keep: boolean) {
    if (keep === this.#kept.has(live)) return
    if (keep) return void this.#kept.set(live, live.hold())
    this.#kept.get(live)?.()
    this.#kept.delete(live)
  }

  #syncInBackground(live: SessionHandle) {
    if (this.#syncs.isBusy(live)) return
    this.sync(live).then(
      () => this.#failing.delete(live),
      (error: unknown) => {
        if (this.#followed.has(live) && !this.#failing.has(live))
          this.#app.log.warn(error, `Session ${live.session.id} could not be caught up`)
        this.#failing.add(live)
      },
    )
  }

  #schedule() {
    if (this.#timer || this.#followed.size === 0) return
    this.#timer = setTimeout(() => {
      void this.#tick()
        .catch((error: unknown) => this.#app.log.debug(error))
        .finally(() => {
          this.#timer = undefined
          this.#schedule()
        })
    }, TICK_MS).unref()
  }

  /** Syncs what a terminal has or had open, and one other session in turn, in case a program came and went unseen. */
  async #tick() {
    for (const agent of new Set([...this.#followed].map(({ session }) => session.agent))) {
      if (!this.#sources.catchesUp(agent)) continue
      const external = await this.#sources.open(agent)
      const holders = (await external.holders?.()) ?? []
      let spare = 1
      for (const live of Array.from(this.#followed)) {
        const { session, hasAgent } = live.view
        if (session.agent !== agent || session.agentSessionId === undefined) continue
        const open = session.openInTerminal || othersAmong(holders, session.agentSessionId, hasAgent).length > 0
        if (!open && spare-- <= 0) continue
        this.#followed.delete(live)
        this.#followed.add(live)
        this.#syncInBackground(live)
      }
    }
  }
}
