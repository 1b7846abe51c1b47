// Ways to follow a session for callers who may only read it.
import type { FastifyInstance } from 'fastify'
import type { OpenItems } from '../../lib/pins.ts'
import type { SessionHandle, Snapshot } from '../session-lifecycle/index.ts'
import { redactFrame, redactSession } from '../shares/index.ts'

/** All that subscribers need of a session. */
export type SessionSource = Pick<SessionHandle, 'state' | 'watch'>
type Watcher = Parameters<SessionSource['watch']>[0]

/** Follows a session in and out of memory, without loading it or keeping it there. It ends with its last watcher. */
class PassiveSource implements SessionSource {
  #current: Pick<SessionHandle, 'state'>
  #unfollow: (() => void) | undefined
  readonly #watchers = new Set<Watcher>()
  readonly #onEnd: () => void

  constructor(stored: Snapshot, onEnd: () => void) {
    this.#current = { state: stored }
    this.#onEnd = onEnd
  }

  get state() {
    return this.#current.state
  }

  /** With no session in memory, it keeps the last state, which cannot change until one is loaded. */
  follow(live: SessionHandle | undefined) {
    this.#unfollow?.()
    this.#current = live ?? { state: this.state }
    this.#unfollow = live?.watch({
      passive: true,
      update: (frames, before) => this.#watchers.forEach((watcher) => watcher.update(frames, before)),
      deleted: () => this.#watchers.forEach((watcher) => watcher.deleted?.()),
    })
  }

  watch(watcher: Watcher) {
    this.#watchers.add(watcher)
    return () => {
      if (!this.#watchers.delete(watcher) || this.#watchers.size > 0) return
      this.follow(undefined)
      this.#onEnd()
    }
  }
}

const BATCH_MS = 40
const MAX_BATCH = 64

/** A session as viewers see it. Its frames go out in batches, after the owner's devices and the agent have had theirs. */
export class RedactedSource implements SessionSource {
  readonly #source: SessionSource
  #flush = () => {}

  constructor(source: SessionSource) {
    this.#source = source
  }

  get state() {
    // Whoever reads the state must not be sent the frames that led to it.
    this.#flush()
    return redactState(this.#source.state)
  }

  watch(watcher: Watcher) {
    let batch: { frames: (Uint8Array | string)[]; before: Snapshot; timer: NodeJS.Timeout } | undefined
    const flush = (this.#flush = () => {
      if (!batch) return
      const { frames, before, timer } = batch
      batch = undefined
      clearTimeout(timer)
      const visible = frames.flatMap((frame) => redactFrame(frame, before.session.id) ?? [])
      watcher.update(visible, redactState(before))
    })
    return this.#source.watch({
      update(frames, before) {
        batch ??= { frames: [], before, timer: setTimeout(flush, BATCH_MS).unref() }
        batch.frames = batch.frames.concat(frames)
        if (batch.frames.length >= MAX_BATCH) flush()
      },
      deleted: () => watcher.deleted?.(),
    })
  }
}

const redactState = ({ session, drafts, work }: Snapshot): Snapshot => ({
  session: redactSession(session),
  drafts,
  work,
})

/** Passive sources of this machine's sessions. Readers of one session share one, and with it their frames. */
export class PassiveSources {
  readonly #storage: FastifyInstance['storage']
  readonly #loaded = new Map<string, SessionHandle>()
  readonly #sources = new Map<string, PassiveSource>()

  constructor({ lifecycle, storage }: FastifyInstance) {
    this.#storage = storage
    lifecycle.extend({
      loaded: (live) => {
        const { id } = live.session
        this.#loaded.set(id, live)
        this.#sources.get(id)?.follow(live)
        return () => {
          this.#loaded.delete(id)
          this.#sources.get(id)?.follow(undefined)
        }
      },
    })
    lifecycle.on('deleted', (id) => this.#sources.delete(id))
  }

  /** Calls `use` with the source, which lasts for as long as `use` leaves it watched. */
  async use(id: string, use: (source: SessionSource) => void) {
    const { session, work } = await this.#storage.sessions.get<OpenItems>(id)
    const source = this.#sources.get(id) ?? this.#add({ session, work, drafts: [] })
    const unwatch = source.watch({ update() {} })
    use(source)
    unwatch()
  }

  #add(stored: Snapshot) {
    const { id } = stored.session
    const source = new PassiveSource(stored, () => {
      if (this.#sources.get(id) === source) this.#sources.delete(id)
      if (!this.#loaded.has(id)) this.#storage.log.release(id)
    })
    source.follow(this.#loaded.get(id))
    this.#sources.set(id, source)
    return source
  }
}
