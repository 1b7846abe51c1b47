import type { Session, Store } from '../../client/index.ts'
import { ignore } from '../../client/platform.ts'

export const COPY_SIZE = 100
/** The namespace of the data folder's own server. Any other's is its URL. */
export const LOCAL = 'local'

/** A server's sessions as they were last listed, so that they can be found while it is away. */
export class ListCopy {
  readonly #store: Store
  readonly #key: string

  constructor(store: Store, namespace: string) {
    this.#store = store
    this.#key = `${namespace} listed`
  }

  async read() {
    return ((await this.#store.get(this.#key).catch(ignore)) ?? []) as Session[]
  }

  save(sessions: Session[]) {
    return this.#write(sessions).catch(ignore)
  }

  /** On a full disk the whole copy goes, since that takes no room. */
  async forget(ids: Set<string>) {
    const sessions = await this.read()
    const kept = sessions.filter(({ id }) => !ids.has(id))
    if (kept.length < sessions.length) await this.#write(kept).catch(() => this.#store.delete(this.#key))
  }

  #write(sessions: Session[]) {
    return this.#store.set(this.#key, sessions.slice(0, COPY_SIZE))
  }
}
