import fp from 'fastify-plugin'
import { DEFAULTS } from '../../schemas/limits.ts'
import { Lifecycle } from './lifecycle.ts'
import { Preferences } from './preferences.ts'
import type { AgentRunner } from './runner.ts'

export { type Files, storeFiles } from './agent-output.ts'
export type { Context, SessionChange } from './context.ts'
export type { Lifecycle } from './lifecycle.ts'
export type { LiveSession } from './live-session.ts'
export { checkFolder, storeNew } from './new-session.ts'
export type { Change } from './rules/change.ts'
export { type OpenWork, type State, differsBeyondHead, isQuiet, isRunning, type LiveDraft } from './rules/state.ts'
export { noteInSummary } from './rules/summary.ts'
export { holdQueue } from './rules/turns.ts'
export { type AgentLink, type AgentOutput, type AgentRunner, KEEPER_DIED, MAY_BE_MISSING } from './runner.ts'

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

export default fp<LifecycleOptions>(
  async (app, { runner, idleSeconds = DEFAULTS.idleSeconds, maxAgents = DEFAULTS.maxAgents }) => {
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
