import { Ring, type RingCaps } from './ring.ts'

const BUDGET_BYTES = 64 * 1024 * 1024

/** Every session's ring. Together they keep to a budget: those that were used longest ago go first. */
export class Rings {
  readonly #caps: RingCaps
  readonly #budget: number
  readonly #rings = new Map<string, Ring>()
  #bytes = 0

  constructor(caps: RingCaps, budget = BUDGET_BYTES) {
    this.#caps = caps
    this.#budget = budget
  }

  peek(id: string) {
    return this.#rings.get(id)
  }

  /** The session's ring, made empty if it has none. */
  open(id: string, head: () => number) {
    const ring = this.#rings.get(id) ?? new Ring(head(), this.#caps)
    this.#rings.set(id, ring)
    return ring
  }

  /** Changes a session's ring, if it has one. */
  update(id: string, change: (ring: Ring) => void) {
    const ring = this.#rings.get(id)
    if (!ring) return
    this.drop(id)
    change(ring)
    this.#bytes += ring.bytes
    for (const oldest of this.#rings.keys()) {
      if (this.#bytes <= this.#budget) break
      this.drop(oldest)
    }
    this.#rings.set(id, ring)
  }

  drop(id: string) {
    this.#bytes -= this.#rings.get(id)?.bytes ?? 0
    this.#rings.delete(id)
  }
}
