/** Where the cache and the outbox persist. Values are plain data and `Uint8Array`s, as `structuredClone` takes them. */
export interface Store {
  get(key: string): Promise<unknown>
  set(key: string, value: unknown): Promise<unknown>
  delete(key: string): Promise<unknown>
  keys(prefix: string): Promise<string[]>
}

export function memoryStore(): Store {
  const values = new Map<string, unknown>()
  return {
    get: async (key) => values.get(key),
    set: async (key, value) => values.set(key, value),
    delete: async (key) => values.delete(key),
    keys: async (prefix) => [...values.keys()].filter((key) => key.startsWith(prefix)),
  }
}

/** One server's share of a store. */
export class ScopedStore {
  #store: Store
  #prefix: string
  #writes = new Set<Promise<unknown>>()
  #wiped = false

  constructor(store: Store, namespace: string) {
    this.#store = store
    this.#prefix = `${namespace} `
  }

  async get<Value>(key: string) {
    return (await this.#store.get(this.#prefix + key)) as Value | undefined
  }

  async keys(prefix: string) {
    return (await this.#store.keys(this.#prefix + prefix)).map((key) => key.slice(this.#prefix.length))
  }

  async set(key: string, value: unknown) {
    if (!this.#wiped) await this.#track(this.#store.set(this.#prefix + key, value))
  }

  async delete(key: string) {
    await this.#track(this.#store.delete(this.#prefix + key))
  }

  async settled() {
    while (this.#writes.size > 0) await Promise.allSettled(this.#writes)
  }

  /** Final: a write that was still on its way cannot bring anything back. */
  async wipe() {
    this.#wiped = true
    await this.settled()
    await Promise.all((await this.keys('')).map((key) => this.delete(key)))
  }

  #track(write: Promise<unknown>) {
    this.#writes.add(write)
    return write.finally(() => this.#writes.delete(write))
  }
}
