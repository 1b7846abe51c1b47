import type { FastifyBaseLogger } from 'fastify'
import type { Command } from '../../schemas/commands.ts'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { Stamping } from '../approval-stamping/index.ts'
import type { Storage } from '../transcript-storage/index.ts'
import type { Change } from './rules/change.ts'
import type { LiveSession } from './live-session.ts'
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

/** How another plugin takes part in a session's life. Each step is awaited, and a Refusal stops all but `deleted`. */
export interface Extension {
  /** The session is not stored yet, and may still be changed. An import has no request. */
  creating?(session: Session, request?: NewSession): Promise<void>
  /** The session is in use from now on. What it returns is called when that ends. */
  loaded?(live: LiveSession): (() => void) | undefined
  /** Before each command, in their order. It may make changes of its own. */
  preparing?(live: LiveSession, command: Command): Promise<void>
  /** Before a command that is not a repeat, in the same change. */
  commanded?(change: Change, command: Command): Promise<void>
  /** Before its agent is started, which can happen with no command, as after a restart. It must not fail. */
  starting?(session: Session): Promise<void>
  /** The session and its agent are gone, or it could not be created. */
  deleted?(session: Session): Promise<void>
}

/** What every live session shares. */
export interface Context {
  storage: Storage
  stamping: Stamping
  runner: AgentRunner
  preferences: Preferences
  log: FastifyBaseLogger
  idleMs: number
  extensions: Extension[]
  /** No agent is started any more. */
  closing: boolean
  changed(change: SessionChange): void
}
