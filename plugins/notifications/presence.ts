import { LRUCache } from 'lru-cache'
import type { Presence } from '../../schemas/notifications.ts'

const DEFAULT_MS = 30_000
/** Past this, the page that has been silent longest stops counting. */
const MAX_PAGES = 256

/** Which sessions someone is looking at. A page counts only for as long as it has said; then `left` is called. */
export class PresenceTracker {
  readonly #sessionByPage: LRUCache<string, string>

  constructor(left: (sessionId: string) => void) {
    this.#sessionByPage = new LRUCache({
      max: MAX_PAGES,
      ttl: DEFAULT_MS,
      ttlAutopurge: true,
      disposeAfter: (sessionId, _page, reason) => (reason === 'expire' || reason === 'evict') && left(sessionId),
    })
  }

  isWatched = (sessionId: string) => [...this.#sessionByPage.values()].includes(sessionId)

  /** Returns the session that the page was showing until now, if any. */
  report(deviceId: string, { page, sessionId, forMs }: Presence) {
    const key = `${deviceId} ${page}`
    const before = this.#sessionByPage.get(key)
    // Setting `undefined` removes the page.
    this.#sessionByPage.set(key, sessionId || undefined, { ttl: forMs })
    return before
  }

  forget(sessionId: string) {
    for (const [key, shown] of this.#sessionByPage) if (shown === sessionId) this.#sessionByPage.delete(key)
  }

  close = () => this.#sessionByPage.clear()
}
