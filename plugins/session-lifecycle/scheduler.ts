import type { Session } from '../../schemas/session.ts'

/** Timers stand still while the machine sleeps, so the clock is read at least this often. */
const CHECK_MS = 1000
const RETRY_MS = 5000

/** Wakes each session when a message that was sent with `at` is due. Until then the session need not be in memory. */
export class Scheduler {
  readonly #dueAt = new Map<string, number>()
  readonly #waking = new Set<string>()
  readonly #wake: (id: string) => Promise<unknown>
  readonly #report: (error: unknown) => void
  #timer: NodeJS.Timeout | undefined
  #started = false

  /** `wake` must move the session's `nextSendAt` on, or reject. */
  constructor(wake: (id: string) => Promise<unknown>, report: (error: unknown) => void) {
    this.#wake = wake
    this.#report = report
  }

  track({ id, nextSendAt }: Pick<Session, 'id' | 'nextSendAt'>) {
    if (this.#dueAt.get(id) === nextSendAt) return
    if (nextSendAt === undefined) this.#dueAt.delete(id)
    else this.#dueAt.set(id, nextSendAt)
    this.#setTimer()
  }

  start() {
    this.#started = true
    this.#setTimer()
  }

  stop() {
    this.#started = false
    this.#setTimer()
  }

  #setTimer() {
    clearTimeout(this.#timer)
    let first = Infinity
    for (const [id, at] of this.#dueAt) if (!this.#waking.has(id)) first = Math.min(first, at)
    if (!this.#started || first === Infinity) return
    this.#timer = setTimeout(() => this.#check(), Math.max(0, Math.min(first - Date.now(), CHECK_MS))).unref()
  }

  #check() {
    for (const [id, at] of this.#dueAt) if (at <= Date.now() && !this.#waking.has(id)) void this.#wakeOne(id)
    this.#setTimer()
  }

  async #wakeOne(id: string) {
    this.#waking.add(id)
    try {
      await this.#wake(id)
    } catch (error) {
      if (this.#started && this.#dueAt.has(id)) {
        this.#report(error)
        this.#dueAt.set(id, Date.now() + RETRY_MS)
      }
    }
    this.#waking.delete(id)
    this.#setTimer()
  }
}
