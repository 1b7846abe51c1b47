import type { FastifyInstance } from 'fastify'
import type { PendingWipe } from '../../../schemas/housekeeping.ts'
import type { Draft } from '../../../lib/drafts.ts'
import { waitAtMost } from '../../../lib/node/wait.ts'
import type { Fleet, Membership } from '../fleet.ts'
import { Uploader } from './uploader.ts'

/** How long a deletion, or a server that stops, waits for PostgreSQL. The next join does what is left. */
const PATIENCE_MS = 2000

const STILL_COPIED: PendingWipe = {
  code: 'machine_away',
  message: "The session is deleted here. Its copy in the fleet's database is deleted as soon as that can be reached.",
}

interface Waiter {
  resolve(): void
  reject(problem: unknown): void
}

/** Follows this machine's sessions, and has them copied whenever it is in the fleet. Local work never waits for it. */
export class Copier {
  readonly #app: FastifyInstance
  readonly #fleet: Fleet
  readonly #drafts = new Map<string, Draft[]>()
  /** The sessions with changes that are not copied. Each change makes a new entry. */
  readonly #behind = new Map<string, { head: number }>()
  readonly #waiters = new Map<string, Set<Waiter>>()
  #uploader: Uploader | undefined

  constructor(app: FastifyInstance, fleet: Fleet) {
    this.#app = app
    this.#fleet = fleet
    const { lifecycle, storage } = app
    lifecycle.on('changed', ({ session }) => this.#changed(session.id, session.head))
    lifecycle.on('deleted', (id) => this.#changed(id, 0))
    lifecycle.extend({
      loaded: (live) => {
        const { id } = live.session
        const unwatch = live.watch({
          passive: true,
          update: (_, before) => live.state.drafts !== before.drafts && this.#streamed(id, live.state.drafts),
        })
        return () => {
          unwatch()
          if (this.#drafts.has(id)) this.#streamed(id, [])
        }
      },
    })
    storage.blobs.watch((id, blob) => {
      this.#uploader?.blobStored(id, blob)
      this.#changed(id)
    })
    storage.eraser.include((_, id) => this.#soonCopied([id]))
    app.directory.includeInPendingWipes((id) => (this.#behind.has(id) ? STILL_COPIED : undefined))

    fleet.on('joined', (membership) => this.#start(membership))
    fleet.on('lost', (problem) => {
      for (const waiters of this.#waiters.values()) for (const waiter of waiters) waiter.reject(problem)
      this.#waiters.clear()
    })
    // The member that had their ids may have been forgotten.
    fleet.on('members', () => this.#uploader?.duplicates.forEach((id) => this.#changed(id)))
    fleet.describe(() => ({ behind: this.#eventsBehind() }))
  }

  /** Resolves when PostgreSQL has the session's commits so far, or its deletion. Rejects if the link is lost. */
  copied(id: string) {
    return new Promise<void>((resolve, reject) => {
      if (this.#fleet.problem) return reject(this.#fleet.problem)
      this.#waiters.set(id, (this.#waiters.get(id) ?? new Set()).add({ resolve, reject }))
      this.#uploader?.changed(id)
    })
  }

  /** Waits a while for all that is not copied yet, before the server stops. */
  finish() {
    return this.#soonCopied([...this.#behind.keys()])
  }

  /** How many events are committed here, and not yet in PostgreSQL. */
  #eventsBehind() {
    let events = 0
    for (const [id, { head }] of this.#behind) events += Math.max(0, head - (this.#uploader?.storedHead(id) ?? 0))
    return events
  }

  #soonCopied(ids: string[]) {
    return waitAtMost(PATIENCE_MS, ...ids.map((id) => this.copied(id)))
  }

  #changed(id: string, head = this.#behind.get(id)?.head ?? 0) {
    this.#behind.set(id, { head })
    this.#uploader?.changed(id)
  }

  #streamed(id: string, drafts: Draft[]) {
    if (drafts.length > 0) this.#drafts.set(id, drafts)
    else this.#drafts.delete(id)
    this.#uploader?.changed(id)
  }

  #beginCopy(id: string) {
    const entry = this.#behind.get(id)
    const waiters = [...(this.#waiters.get(id) ?? [])]
    return () => {
      if (this.#behind.get(id) === entry) this.#behind.delete(id)
      for (const waiter of waiters) {
        this.#waiters.get(id)?.delete(waiter)
        waiter.resolve()
      }
      if (this.#waiters.get(id)?.size === 0) this.#waiters.delete(id)
    }
  }

  #start(membership: Membership) {
    const uploader = (this.#uploader = new Uploader(this.#app, membership, {
      draftsOf: (id) => this.#drafts.get(id) ?? [],
      beginCopy: (id) => this.#beginCopy(id),
    }))
    for (const id of [...this.#behind.keys(), ...this.#drafts.keys()]) uploader.changed(id)
    uploader.run((id, head) => this.#behind.has(id) || this.#behind.set(id, { head })).catch(membership.fail)
  }
}
