import type { Backlog } from './backlog.ts'
import type { Listener } from './listener.ts'
import type { Reserve } from './reserve.ts'
import type { Supervisor } from './supervisor.ts'

/** How long a paused agent runs so that it can act on Stop, unless its turn ends sooner. */
const STOPPING_MS = 3000

interface BrakeDeps {
  backlog: Backlog
  listener: Listener
  reserve: Reserve
  supervisor: Supervisor
}

/** Pauses the agent for as long as its output cannot be kept. */
export class Brake {
  readonly #deps: BrakeDeps
  readonly #waiting: (() => void)[] = []
  /** The server cannot store output. It holds until a server says otherwise. */
  #asked = false
  /** The confirmed point at the last tick, if the backlog was full then. */
  #fullAt?: number
  #stalled = false
  #lifted?: NodeJS.Timeout
  #off = false

  constructor(deps: BrakeDeps) {
    this.#deps = deps
  }

  /** Resolves when the adapter may read more of its agent's output. */
  room(): Promise<void> {
    return this.#hasRoom() ? Promise.resolve() : new Promise((resolve) => this.#waiting.push(resolve))
  }

  ask(paused: boolean) {
    this.#asked = paused
    this.update()
  }

  /** Lets the agent run for a moment. */
  lift() {
    clearTimeout(this.#lifted)
    this.#lifted = setTimeout(() => this.restore(), STOPPING_MS)
    // After the adapter has written the command, so that the agent finds it at once.
    setImmediate(() => this.update())
  }

  restore() {
    clearTimeout(this.#lifted)
    this.#lifted = undefined
    this.update()
  }

  /** Never pauses the agent again, because it is closing. */
  release() {
    this.#off = true
    this.update()
  }

  /** A server that is connected gets until the next tick to take from a full backlog. */
  tick() {
    const { full, confirmed } = this.#deps.backlog
    this.#stalled = full && confirmed === this.#fullAt
    this.#fullAt = full ? confirmed : undefined
    this.update()
  }

  update() {
    this.#stalled &&= this.#deps.backlog.full
    this.#deps.supervisor.pause(this.#paused())
    if (this.#hasRoom()) for (const resume of this.#waiting.splice(0)) resume()
  }

  #paused() {
    const { backlog, listener, reserve } = this.#deps
    if (this.#off || this.#lifted) return false
    return this.#asked || this.#stalled || (!listener.connected && (backlog.full || reserve.short))
  }

  /** What a paused program has already written is read, so that it is not lost if the program is then ended. */
  #hasRoom() {
    const { backlog, supervisor } = this.#deps
    return supervisor.holdsProgram || (!backlog.full && !this.#paused())
  }
}
