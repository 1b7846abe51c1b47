import fp from 'fastify-plugin'
import { DEFAULTS } from '../../schemas/limits.ts'
import { Lifecycle } from './lifecycle.ts'
import { Preferences } from './preferences.ts'
import type { AgentRunner } from './runner.ts'

export type { Extension, SessionChange, SessionEdit, SessionHandle, Snapshot } from './extension.ts'
export type { Lifecycle } from './lifecycle.ts'
export { blankSession, checkFolder, checkIsRetry, checkWords, sessionIdFor } from './new-session.ts'
export { differsBeyondHead, type LiveDraft, type SessionView } from './rules/state.ts'
export { previewOf } from './rules/summary.ts'
export type { AgentLink, AgentOutput, AgentRunner } from './runner.ts'

declare module 'fastify' {
  interface FastifyInstance {
    lifecycle: Lifecycle
    /** The `runner` option. The benchmark replaces its `start`. */
    agentRunner: AgentRunner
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
    app.decorate('agentRunner', runner)
    // Not before the other plugins listen, or they would miss what happened while no server ran.
    app.addHook('onReady', () => lifecycle.recover())
    app.addHook('onClose', () => lifecycle.close())
  },
  { name: 'session-lifecycle', dependencies: ['transcript-storage', 'approval-stamping'] },
)
