import type { FastifyInstance } from 'fastify'
import type { KeyValueStore } from '../../transcript-storage/index.ts'

/**
 * Numbers other machines' sessions among this one's own, as it learns of them, so that one list and one search index
 * serve both. The numbers are stored: they also tell what to wipe of sessions that were deleted while this server was off.
 */
export class Serials {
  readonly #app: FastifyInstance
  readonly #store: KeyValueStore<number>
  #known: Map<string, number> | undefined

  constructor(app: FastifyInstance) {
    this.#app = app
    this.#store = app.storage.keyValues('fleet-serials')
  }

  /** Numbers the new ones among these sessions, in this order. Resolves with every known serial, by id. */
  async assign(ids: string[]): Promise<ReadonlyMap<string, number>> {
    const known = (this.#known ??= new Map((await this.#store.list()).map(({ key, value }) => [key, value])))
    const fresh = ids.filter((id) => !known.has(id))
    if (fresh.length === 0) return known
    const first = await this.#app.storage.sessions.reserveSerials(fresh.length)
    await Promise.all(fresh.map((id, i) => this.#store.set(id, first + i)))
    fresh.forEach((id, i) => known.set(id, first + i))
    return known
  }

  ids() {
    return [...(this.#known?.keys() ?? [])]
  }

  /** Wipes what this machine has of a session. If that fails, the next start tries again. */
  async release(id: string) {
    const serial = this.#known?.get(id)
    if (serial === undefined) return
    this.#known!.delete(id)
    try {
      await this.#app.directory.wipe(serial, id)
      await this.#store.update(id, (stored) => (stored === serial ? undefined : stored))
    } catch (error) {
      this.#app.log.warn(error, "Another machine's deleted session is not wiped here yet")
    }
  }
}
