import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { OpenExternalSessions, ExternalSessions } from '../../schemas/external-sessions.ts'

export interface SourceOptions {
  /** `outside` is the URL of the module that reads an agent's own sessions, and `options` is for that module. */
  agents: { name: string; outside?: string; options?: unknown; catchesUp?: boolean }[]
  /** The agents' environment. */
  env: NodeJS.ProcessEnv
}

/** Each agent's `outside` module, loaded on first use. */
export class Sources {
  readonly #options: SourceOptions
  readonly #loaded = new Map<string, Promise<ExternalSessions>>()
  #failures = 0

  constructor(options: SourceOptions) {
    this.#options = options
  }

  has(agent: string) {
    return this.#options.agents.some(({ name, outside }) => name === agent && outside)
  }

  catchesUp(agent: string) {
    return this.#options.agents.some(({ name, catchesUp }) => name === agent && catchesUp)
  }

  /** Whether there can be more to read. For any other session, the module is not even loaded. */
  mayHaveMore({ agent, importing }: Session) {
    return this.catchesUp(agent) || (importing !== undefined && this.has(agent))
  }

  async open(agent: string): Promise<ExternalSessions> {
    const { agents, env } = this.#options
    const { outside, options } = agents.find(({ name }) => name === agent) ?? {}
    if (!outside) {
      const able = agents.flatMap(({ name, outside }) => (outside ? name : [])).join(', ')
      throw new Refusal(400, 'no_imports', `No agent "${agent}" has sessions outside Holdfast. These can: ${able}.`)
    }
    const known = this.#loaded.get(agent)
    if (known) return known
    // Node remembers a failed import by its URL.
    const loading = import(this.#failures > 0 ? `${outside}?retry=${this.#failures}` : outside).then(
      (module: { default: OpenExternalSessions }) => module.default(env, options),
    )
    loading.catch(() => {
      this.#failures++
      this.#loaded.delete(agent)
    })
    this.#loaded.set(agent, loading)
    return loading
  }
}
