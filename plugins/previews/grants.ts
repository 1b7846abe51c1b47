import { LRUCache } from 'lru-cache'
import { randomBytes } from 'node:crypto'
import type { Writable } from 'node:stream'

const LINK_MS = 60_000
const IDLE_MS = 30 * 60_000
const LIFE_MS = 8 * 60 * 60_000

const newSecret = () => randomBytes(32).toString('base64url')

/** What a link or a credential is good for. */
export interface Scope {
  deviceId: string
  sessionId: string
  port: number
}

interface Link {
  scope: Scope
  path: string
  /** The browser has closed the pages of earlier previews. */
  alone?: boolean
}

export const sameScope = (a: Scope, b: Scope) =>
  a.deviceId === b.deviceId && a.sessionId === b.sessionId && a.port === b.port

/** One browser's access to one preview. */
export class Grant {
  readonly secret = newSecret()
  readonly scope: Scope
  readonly #open = new Set<Writable>()
  readonly #madeAt = Date.now()
  #usedAt = Date.now()
  #ended = false

  constructor(scope: Scope) {
    this.scope = scope
  }

  get valid() {
    const idle = this.#open.size === 0 && Date.now() - this.#usedAt > IDLE_MS
    return !this.#ended && !idle && Date.now() - this.#madeAt < LIFE_MS
  }

  /** The response or socket is cut when the grant ends. */
  track(stream: Writable) {
    this.#open.add(stream)
    stream.once('close', () => {
      this.#open.delete(stream)
      this.#usedAt = Date.now()
    })
  }

  end() {
    this.#ended = true
    for (const stream of this.#open) stream.destroy()
  }
}

/** Unused links, and the grants that used ones have become. They are in memory only, so a restart ends them all. */
export class Grants {
  readonly #links = new LRUCache<string, Link>({ max: 1000, ttl: LINK_MS })
  readonly #grants = new Map<string, Grant>()
  readonly #stillAllowed: (scope: Scope) => Promise<boolean>

  constructor(stillAllowed: (scope: Scope) => Promise<boolean>) {
    this.#stillAllowed = stillAllowed
  }

  newLink(link: Link) {
    const code = newSecret()
    this.#links.set(code, link)
    return code
  }

  async takeLink(code: string) {
    const link = this.#links.get(code)
    this.#links.delete(code)
    return link && (await this.#stillAllowed(link.scope)) ? link : undefined
  }

  add(scope: Scope) {
    const grant = new Grant(scope)
    this.#grants.set(grant.secret, grant)
    return grant
  }

  /** Ends the grant if it has run out, or its device or session is gone. */
  async find(secret = '') {
    const grant = this.#grants.get(secret)
    if (!grant || ((await this.#stillAllowed(grant.scope)) && grant.valid)) return grant
    grant.end()
    this.#grants.delete(secret)
  }

  async sweep() {
    for (const secret of this.#grants.keys()) await this.find(secret)
  }

  endAll() {
    for (const grant of this.#grants.values()) grant.end()
    this.#grants.clear()
    this.#links.clear()
  }
}
