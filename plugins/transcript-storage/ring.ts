import { LRUCache } from 'lru-cache'
import type { Entry } from './log-reader.ts'

const BUDGET_BYTES = 64 * 1024 * 1024

export interface RingCaps {
  events: number
  bytes: number
}

/**
 * The newest entries of one log, with no gap: `first` to `head`. It keeps within both caps, but never drops its only
 * entry. Give it only entries with memory of their own, or it would hold more than it counts.
 */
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

/** Every session's ring. Together they keep to a budget: those that were used longest ago go first. */
export class Rings {
  readonly #caps: RingCaps
  readonly #rings: LRUCache<string, Ring>

  constructor(caps: RingCaps, budget = BUDGET_BYTES) {
    this.#caps = caps
    // The cache takes neither an empty value nor one that passes the budget by itself.
    this.#rings = new LRUCache({ maxSize: budget, sizeCalculation: ({ bytes }) => Math.min(bytes || 1, budget) })
  }

  peek(id: string) {
    return this.#rings.peek(id)
  }

  /** The session's ring, made empty if it has none. */
  open(id: string, head: () => number) {
    const ring = this.peek(id) ?? new Ring(head(), this.#caps)
    this.#rings.set(id, ring)
    return ring
  }

  /** Changes a session's ring, if it has one. It is put in anew, so that the cache measures it again. */
  update(id: string, change: (ring: Ring) => void) {
    const ring = this.peek(id)
    if (!ring) return
    this.drop(id)
    change(ring)
    this.#rings.set(id, ring)
  }

  drop(id: string) {
    this.#rings.delete(id)
  }
}
