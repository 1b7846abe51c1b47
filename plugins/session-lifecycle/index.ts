import fp from 'fastify-plugin'
import { Lifecycle } from './lifecycle.ts'
import { Preferences } from './preferences.ts'
import type { AgentRunner } from './runner.ts'

declare module 'fastify' {
  interface FastifyInstance {
    lifecycle: Lifecycle
  }
}

export interface LifecycleOptions {
  runner: AgentRunner
  idleSeconds?: number
  maxAgents?: number
}

export const DEFAULT_IDLE_SECONDS = 15 * 60
export const DEFAULT_MAX_AGENTS = 12

export default fp<LifecycleOptions>(
  async (app, { runner, idleSeconds = DEFAULT_IDLE_SECONDS, maxAgents = DEFAULT_MAX_AGENTS }) => {
    const { storage, stamping, log } = app
    const preferences = new Preferences(storage, runner)
    const parts = { storage, stamping, runner, preferences, log, idleMs: idleSeconds * 1000 }
    const lifecycle = new Lifecycle(parts, app.machine, maxAgents)
    app.decorate('lifecycle', lifecycle)
    // Not before the other plugins listen, or they would miss what happened while no server ran.
    app.addHook('onReady', () => lifecycle.recover())
    app.addHook('onClose', () => lifecycle.close())
  },
  { name: 'session-lifecycle', dependencies: ['transcript-storage', 'approval-stamping'] },
)
