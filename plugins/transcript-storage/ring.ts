/** One logged event as UTF-8 JSON. In a ring it has memory of its own, so holding it holds nothing else. */
export type Entry = Uint8Array

export interface RingCaps {
  events: number
  bytes: number
}

/** The newest entries of one log, with no gap: `first` to `head`. It keeps within both caps, but never drops its only entry. */
export class Ring {
  readonly #caps: RingCaps
  readonly #entries = new Map<number, Entry>()
  #first: number
  #bytes = 0

  constructor(head: number, caps: RingCaps) {
    this.#first = head + 1
    this.#caps = caps
  }

  get first() {
    return this.#first
  }

  get bytes() {
    return this.#bytes
  }

  get(pos: number) {
    return this.#entries.get(pos)
  }

  append(entry: Entry) {
    this.#put(this.#first + this.#entries.size, entry)
    this.#trim()
  }

  hasRoomFor(size: number) {
    return !this.#passesCaps(this.#entries.size + 1, this.#bytes + size)
  }

  /** Adds the entry before `first`, if there is room. */
  prepend(entry: Entry): boolean {
    if (!this.hasRoomFor(entry.length)) return false
    this.#put(--this.#first, entry)
    return true
  }

  replace(pos: number, entry: Entry) {
    if (!this.#entries.has(pos)) return
    this.#put(pos, entry)
    this.#trim()
  }

  #put(pos: number, entry: Entry) {
    this.#bytes += entry.length - (this.#entries.get(pos)?.length ?? 0)
    this.#entries.set(pos, entry)
  }

  #passesCaps(events: number, bytes: number) {
    return events > 1 && (events > this.#caps.events || bytes > this.#caps.bytes)
  }

  #trim() {
    while (this.#passesCaps(this.#entries.size, this.#bytes)) {
      this.#bytes -= this.#entries.get(this.#first)?.length ?? 0
      this.#entries.delete(this.#first++)
    }
  }
}
