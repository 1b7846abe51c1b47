import type { FastifyBaseLogger } from 'fastify'
import type { Stamping } from '../approval-stamping/index.ts'
import type { Storage } from '../transcript-storage/index.ts'
import type { Extension, SessionChange } from './extension.ts'
import type { Preferences } from './preferences.ts'
import type { AgentRunner } from './runner.ts'
import type { Spares } from './spares.ts'

/** What every live session shares. It is private to this plugin. */
export interface Context {
  storage: Storage
  stamping: Stamping
  runner: AgentRunner
  spares: Spares
  preferences: Preferences
  log: FastifyBaseLogger
  idleMs: number
  extensions: Extension[]
  /** No agent is started any more. */
  closing: boolean
  changed(change: SessionChange): void
}
