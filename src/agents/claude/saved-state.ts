import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export interface Schedule {
  id: string
  /** What Claude is sent when it fires. A long one is clipped. */
  prompt: string
  /** In words, or as a cron expression. */
  when: string
  recurring: boolean
  /** Set by `ScheduleWakeup`. Claude Code has one at most, and does not restore it. */
  wakeup?: boolean
  /** Kept in the project's folder, and left out of the session's list. */
  durable?: boolean
  /** The user stopped it, and Claude Code still has it. */
  stopped?: boolean
}

interface State {
  schedules: Schedule[]
  /** Those that the user has been told of. */
  failedMcpServers: string[]
  ultracode?: boolean
}

/** What the adapter remembers of a session from one Claude Code process to the next. */
export class SavedState {
  readonly #folder: string
  state: Readonly<State> = { schedules: [], failedMcpServers: [] }

  constructor(folder: string) {
    this.#folder = folder
    try {
      this.state = { ...this.state, ...(JSON.parse(readFileSync(this.#path, 'utf8')) as Partial<State>) }
    } catch {
      // Nothing has been saved.
    }
  }

  get #path() {
    return join(this.#folder, 'state.json')
  }

  save(change: Partial<State>) {
    const before = JSON.stringify(this.state)
    this.state = { ...this.state, ...change }
    const text = JSON.stringify(this.state)
    if (text === before) return
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      writeFileSync(`${this.#path}.new`, text, { mode: 0o600 })
      renameSync(`${this.#path}.new`, this.#path)
    } catch {
      // A full disk must not end the turn. The state still holds for this process.
    }
  }
}
