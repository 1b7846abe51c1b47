import type * as acp from '@agentclientprotocol/sdk'
import type { Choice, Controls } from '../../../schemas/controls.ts'
import type { Setup } from './known.ts'

export type SettingName = 'mode' | 'model' | 'effort'

/** The category of each one's config option. */
const CATEGORIES = { mode: 'mode', model: 'model', effort: 'thought_level' }

/** What an agent says when a session opens. `models` has left the protocol, but Gemini CLI has nothing else. */
export type Opened = acp.LoadSessionResponse & {
  models?: { currentModelId: string; availableModels: { modelId: string; name: string; description?: string }[] }
}

interface Selector {
  choices: Choice[]
  current?: string
  /** The value that the session began with. */
  initial?: string
  /** Set if it is one of the agent's config options. */
  configId?: string
}

const choice = (id: string, { name, description }: { name: string; description?: string | null }): Choice => ({
  id,
  label: name,
  description: description ?? undefined,
})

/** An agent's modes, models, efforts and commands, whichever of ACP's ways it has of telling them. */
export class Settings {
  steer = false
  readonly #selectors: Record<SettingName, Selector> = {
    mode: { choices: [] },
    model: { choices: [] },
    effort: { choices: [] },
  }
  #commands: Controls['commands'] = []
  readonly #asking: Set<string | undefined>

  constructor({ askingMode, alsoAsks = [] }: Setup) {
    this.#selectors.mode.initial = askingMode?.id
    this.#asking = new Set([askingMode?.id, ...alsoAsks])
  }

  get controls(): Controls {
    const offered = ({ choices, initial }: Selector) =>
      initial === undefined || choices.length === 0
        ? choices
        : [choices.find(({ id }) => id === initial) ?? { id: initial, label: initial }].concat(
            choices.filter(({ id }) => id !== initial),
          )
    const { mode, model, effort } = this.#selectors
    const modes = offered(mode).map((each) => (this.#asking.has(each.id) ? { ...each, asks: true } : each))
    const efforts = effort.choices.length > 0 ? offered(effort) : undefined
    return { steer: this.steer, modes, models: offered(model), efforts, commands: this.#commands }
  }

  get current() {
    const { mode, model, effort } = this.#selectors
    return { mode: mode.current, model: model.current, effort: effort.current }
  }

  /** The value to set for a choice. An agent that has no effort called `auto` goes back to the one that it began with. */
  resolve(setting: SettingName, value: string | undefined) {
    const { choices, initial } = this.#selectors[setting]
    if (setting !== 'effort' || value === undefined) return value
    if (choices.length === 0) return undefined
    return value === 'auto' && !choices.some(({ id }) => id === value) ? initial : value
  }

  learn({ modes, models, configOptions }: Opened) {
    for (const setting of ['mode', 'model', 'effort'] as const) {
      const option = configOptions?.find(({ category, id }) => (category ?? id) === CATEGORIES[setting])
      if (option?.type !== 'select') continue
      const values = option.options.flatMap((entry) => ('group' in entry ? entry.options : entry))
      this.#offer(
        setting,
        option.currentValue,
        values.map((each) => choice(each.value, each)),
      )
      this.#selectors[setting].configId = option.id
    }
    if (modes && !this.#selectors.mode.configId)
      this.#offer(
        'mode',
        modes.currentModeId,
        modes.availableModes.map((mode) => choice(mode.id, mode)),
      )
    if (models && !this.#selectors.model.configId) {
      this.#offer(
        'model',
        models.currentModelId,
        models.availableModels.map((model) => choice(model.modelId, model)),
      )
    }
  }

  /** Returns whether the update was about settings. */
  read(update: acp.SessionUpdate) {
    const mode = update.sessionUpdate === 'current_mode_update' ? update.currentModeId : this.#modeInText(update)
    if (mode !== undefined) this.#selectors.mode.current = mode
    else if (update.sessionUpdate === 'config_option_update') this.learn(update)
    else if (update.sessionUpdate === 'available_commands_update') {
      this.#commands = update.availableCommands.map(({ name, description, input }) => ({
        name,
        description,
        hint: input?.hint,
      }))
    } else return false
    return true
  }

  async set(agent: acp.ClientContext, sessionId: string, setting: SettingName, value: string) {
    const selector = this.#selectors[setting]
    const { configId } = selector
    if (configId) {
      const answer = await agent.request('session/set_config_option', { sessionId, configId, value })
      selector.current = value
      return this.learn(answer)
    }
    if (setting === 'mode') await agent.request('session/set_mode', { sessionId, modeId: value })
    else await agent.request('session/set_model', { sessionId, modelId: value })
    selector.current = value
  }

  #offer(setting: SettingName, current: string, choices: Choice[]) {
    Object.assign(this.#selectors[setting], { current, choices }).initial ??= current
  }

  /** Gemini CLI reports a change of mode as if it were a reply. */
  #modeInText(update: acp.SessionUpdate) {
    if (update.sessionUpdate !== 'agent_message_chunk' || update.content.type !== 'text') return undefined
    const { text } = update.content
    return this.#selectors.mode.choices.find(({ id }) => text === `[MODE_UPDATE] ${id}`)?.id
  }
}
