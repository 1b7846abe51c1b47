import { isDeepStrictEqual } from 'node:util'
import { notice } from '../../../lib/notices.ts'
import type { Controls } from '../../../schemas/controls.ts'
import type { AgentHost } from '../adapter.ts'
import type { AcpOptions } from './definition.ts'
import { causeOf, type Program } from './program.ts'
import type { SettingName, Settings } from './settings.ts'

type Change = Partial<Record<SettingName, string>>

/** Changes an agent's settings, and tells the server whenever they differ from what it last heard. */
export class Configurer {
  readonly #settings: Settings
  readonly #options: AcpOptions
  readonly #emit: AgentHost['emit']
  #session!: { program: Program; sessionId: string }
  #reported?: { controls: Controls; current?: Change }
  /** While a change is under way, a report of the present values would undo it on the server. */
  #pending = 0

  constructor(settings: Settings, options: AcpOptions, emit: AgentHost['emit']) {
    this.#settings = settings
    this.#options = options
    this.#emit = emit
  }

  /** Throws if the agent cannot be made to ask, so that it does not run at all. */
  async begin(program: Program, sessionId: string, chosen: Change) {
    this.#session = { program, sessionId }
    const { askingMode } = this.#options
    // Also if it claims to be in that mode: Codex names the one that is closest to its settings.
    if (askingMode) await this.#set('mode', askingMode.id)
    await this.#apply(chosen)
  }

  ready() {
    const { controls } = this.#settings
    this.#reported = { controls }
    this.#emit({ type: 'ready', controls })
  }

  /** Returns the step that makes the change, and then says what the values are, whether it worked or not. */
  ask(change: Change) {
    this.#pending++
    return async () => {
      await this.#apply(change)
      this.#pending--
      if (this.#reported) this.#reported.current = undefined
      this.report()
    }
  }

  report() {
    const { controls, current } = this.#settings
    const reported = this.#reported
    if (!reported) return
    if (!isDeepStrictEqual(controls, reported.controls)) this.#emit({ type: 'controls', controls })
    reported.controls = controls
    if (this.#pending > 0) return
    if (!isDeepStrictEqual(current, reported.current)) this.#emit({ type: 'configured', ...current })
    reported.current = current
  }

  #set(setting: SettingName, value: string) {
    const { program, sessionId } = this.#session
    return this.#settings.set(program.agent, sessionId, setting, value)
  }

  async #apply(change: Change) {
    for (const setting of ['model', 'effort', 'mode'] as const) {
      const value = this.#settings.resolve(setting, change[setting])
      if (value === undefined || value === this.#settings.current[setting]) continue
      await this.#set(setting, value).catch((error: unknown) => {
        if (!this.#session.program.connected) return
        this.#emit(notice('not_configured', { agent: this.#options.label, setting, detail: causeOf(error) }))
      })
    }
  }
}
