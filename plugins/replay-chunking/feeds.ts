// Ways to follow a session for callers who may only read it.
import type { FastifyInstance } from 'fastify'
import type { OpenItems } from '../../lib/pins.ts'
import type { FeedWatcher, SessionFeed } from '../session-directory/index.ts'
import type { SessionHandle, Snapshot } from '../session-lifecycle/index.ts'
import { redactFrame, redactSession } from '../shares/index.ts'

/** Follows a session in and out of memory, without loading it or keeping it there. It ends with its last watcher. */
class PassiveFeed implements SessionFeed {
  #current: Pick<SessionHandle, 'state'>
  #unfollow: (() => void) | undefined
  readonly #watchers = new Set<FeedWatcher>()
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

  watch(watcher: FeedWatcher) {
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
export class RedactedFeed implements SessionFeed {
  readonly #feed: SessionFeed
  #flush = () => {}

  constructor(feed: SessionFeed) {
    this.#feed = feed
  }

  get state() {
    // Whoever reads the state must not be sent the frames that led to it.
    this.#flush()
    return redactState(this.#feed.state)
  }

  watch(watcher: FeedWatcher) {
    let batch: { frames: (Uint8Array | string)[]; before: Snapshot; timer: NodeJS.Timeout } | undefined
    const flush = (this.#flush = () => {
      if (!batch) return
      const { frames, before, timer } = batch
      batch = undefined
      clearTimeout(timer)
      const visible = frames.flatMap((frame) => redactFrame(frame, before.session.id) ?? [])
      watcher.update(visible, redactState(before))
    })
    return this.#feed.watch({
      update(frames, before) {
        batch ??= { frames: [], before, timer: setTimeout(flush, BATCH_MS).unref() }
        batch.frames = batch.frames.concat(frames)
        if (batch.frames.length >= MAX_BATCH) flush()
      },
      deleted: () => watcher.deleted?.(),
      replaced: () => watcher.replaced?.(),
    })
  }
}

const redactState = ({ session, drafts, work }: Snapshot): Snapshot => ({
  session: redactSession(session),
  drafts,
  work,
})

/** Passive feeds of this machine's sessions. Readers of one session share one, and with it their frames. */
export class PassiveFeeds {
  readonly #storage: FastifyInstance['storage']
  readonly #loaded = new Map<string, SessionHandle>()
  readonly #feeds = new Map<string, PassiveFeed>()

  constructor({ lifecycle, storage }: FastifyInstance) {
    this.#storage = storage
    lifecycle.extend({
      loaded: (live) => {
        const { id } = live.session
        this.#loaded.set(id, live)
        this.#feeds.get(id)?.follow(live)
        return () => {
          this.#loaded.delete(id)
          this.#feeds.get(id)?.follow(undefined)
        }
      },
    })
    lifecycle.on('deleted', (id) => this.#feeds.delete(id))
  }

  /** Calls `use` with the feed, which lasts for as long as `use` leaves it watched. */
  async use(id: string, use: (feed: SessionFeed) => void) {
    const { session, work } = await this.#storage.sessions.get<OpenItems>(id)
    const feed = this.#feeds.get(id) ?? this.#add({ session, work, drafts: [] })
    const unwatch = feed.watch({ update() {} })
    use(feed)
    unwatch()
  }

  #add(stored: Snapshot) {
    const { id } = stored.session
    const feed = new PassiveFeed(stored, () => {
      if (this.#feeds.get(id) === feed) this.#feeds.delete(id)
      if (!this.#loaded.has(id)) this.#storage.log.release(id)
    })
    feed.follow(this.#loaded.get(id))
    this.#feeds.set(id, feed)
    return feed
  }
}
