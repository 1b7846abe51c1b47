import type { Presence } from '../../schemas/notifications.ts'

const DEFAULT_MS = 30_000
/** Past this, the page that has been silent longest stops counting. */
const MAX_PAGES = 256

/** Which sessions someone is looking at. A page counts only for as long as it has said. */
export class PresenceTracker {
  readonly #pages = new Map<string, { sessionId: string; timer: NodeJS.Timeout }>()
  readonly #left: (sessionId: string) => void

  constructor(left: (sessionId: string) => void) {
    this.#left = left
  }

  at = (sessionId: string) => [...this.#pages.values()].some((page) => page.sessionId === sessionId)

  /** Returns the session that the page was showing until now, if any. */
  report(deviceId: string, { page, sessionId, forMs = DEFAULT_MS }: Presence) {
    const key = `${deviceId} ${page}`
    const before = this.#remove(key)
    if (sessionId) this.#pages.set(key, { sessionId, timer: setTimeout(() => this.#expire(key), forMs).unref() })
    const [oldest = ''] = this.#pages.keys()
    if (this.#pages.size > MAX_PAGES) this.#expire(oldest)
    return before
  }

  forget(sessionId: string) {
    for (const [key, page] of this.#pages) if (page.sessionId === sessionId) this.#remove(key)
  }

  close() {
    for (const key of this.#pages.keys()) this.#remove(key)
  }

  #expire(key: string) {
    const sessionId = this.#remove(key)
    if (sessionId) this.#left(sessionId)
  }

  #remove(key: string) {
    const page = this.#pages.get(key)
    clearTimeout(page?.timer)
    this.#pages.delete(key)
    return page?.sessionId
  }
}
