import { signal } from '@preact/signals'

/** Small values about one server that the first paint needs, so they are read and written synchronously. */
export class KeyValueStore {
  readonly #prefix: string

  constructor(url: string) {
    this.#prefix = `holdfast ${url} `
  }

  get<Value>(key: string) {
    return (JSON.parse(localStorage.getItem(this.#prefix + key) ?? 'null') ?? undefined) as Value | undefined
  }

  set(key: string, value: unknown) {
    try {
      if (value === undefined) localStorage.removeItem(this.#prefix + key)
      else localStorage.setItem(this.#prefix + key, JSON.stringify(value))
    } catch (error) {
      // Full storage must not stop the user from typing or sending.
      // untranslated: for the console
      console.warn(`"${key}" will not survive a reload.`, error)
    }
  }

  /** A signal that survives a reload. `toStore` picks what is kept of its value. */
  signal<Value>(key: string, initial: Value, toStore = (value: Value): unknown => value) {
    const stored = signal(this.get<Value>(key) ?? initial)
    stored.subscribe((value) => this.set(key, toStore(value)))
    return stored
  }

  wipe() {
    for (const key of Object.keys(localStorage)) if (key.startsWith(this.#prefix)) localStorage.removeItem(key)
  }
}
