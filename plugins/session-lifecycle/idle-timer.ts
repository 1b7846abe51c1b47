const STEPS = 10

/** Counts idle time in steps. A host that sleeps, however long, misses steps instead of adding them. */
export class IdleTimer {
  readonly #ms: number
  readonly #expire: () => void
  #timer: NodeJS.Timeout | undefined

  constructor(ms: number, expire: () => void) {
    this.#ms = ms
    this.#expire = expire
  }

  /** Starts from zero, or stops. Once the time is up, `expire` is called at every step. */
  restart(idle: boolean) {
    clearInterval(this.#timer)
    if (!idle) return
    let steps = 0
    this.#timer = setInterval(() => ++steps >= STEPS && this.#expire(), this.#ms / STEPS).unref()
  }
}
