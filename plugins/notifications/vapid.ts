import type { KeyValueStore } from '../transcript-storage/index.ts'

export interface Keys {
  publicKey: string
  privateKey: string
}

export interface Signed {
  authorization: string
  subject: string
  signedAt: number
}

/** A token is good for 12 hours. */
const RENEW_MS = 6 * 3600_000

/** The tokens by which push services know this server. Apple asks for a new one at most once an hour, so they are kept. */
export class VapidTokens {
  readonly #stored: KeyValueStore<Signed>
  readonly #latest = new Map<string, Signed>()

  constructor(stored: KeyValueStore<Signed>) {
    this.#stored = stored
  }

  /** The `Authorization` header for the push service at `origin`. */
  async header({ publicKey, privateKey }: Keys, origin: string, subject: string) {
    const key = `${origin} ${publicKey}`
    const [{ getVapidHeaders }, stored] = await Promise.all([import('web-push'), this.#stored.get(key)])
    const last = this.#latest.get(key) ?? stored
    if (last?.subject === subject && Math.abs(Date.now() - last.signedAt) < RENEW_MS) return last.authorization
    const { Authorization } = getVapidHeaders(origin, subject, publicKey, privateKey, 'aes128gcm')
    const signed = { authorization: Authorization, subject, signedAt: Date.now() }
    this.#latest.set(key, signed)
    // A full disk must not hold back a notification.
    await this.#stored.set(key, signed).catch(() => {})
    return Authorization
  }
}
