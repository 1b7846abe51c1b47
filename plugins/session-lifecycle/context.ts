import type { FastifyBaseLogger } from 'fastify'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Session } from '../../schemas/session.ts'
import type { Stamping } from '../approval-stamping/index.ts'
import type { Storage } from '../transcript-storage/storage.ts'
import type { Preferences } from './preferences.ts'
import type { AgentRunner } from './runner.ts'

/** A commit, or a change in why nothing can be committed. */
export interface SessionChange {
  session: Session
  /** Left out for a new session. */
  previous?: Session
  /** More than its `head` differs. */
  stateChanged: boolean
  /** Whole: nothing in them is shortened. */
  events: LoggedEvent[]
}

/** What every live session shares. */
export interface Context {
  storage: Storage
  stamping: Stamping
  runner: AgentRunner
  preferences: Preferences
  log: FastifyBaseLogger
  idleMs: number
  /** No agent is started any more. */
  closing: boolean
  changed(change: SessionChange): void
}
