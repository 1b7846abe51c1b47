// How other plugins see a session, and take part in its life.
import type { Files } from '../../schemas/agent.ts'
import type { Command } from '../../schemas/commands.ts'
import type { Attachment, LoggedEvent, Rewound } from '../../schemas/events.ts'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { OpenItems } from '../../lib/pins.ts'
import type { Change } from './rules/change.ts'
import type { SessionView, State } from './rules/state.ts'

/** What a replay restores. It is never changed in place. */
export type Snapshot = Pick<State, 'session' | 'drafts'> & { work: OpenItems }

/** What another plugin may do in a change. All of it is committed together, or none. */
export type SessionEdit = Pick<
  Change,
  | 'now'
  | 'session'
  | 'view'
  | 'events'
  | 'saidAt'
  | 'receipt'
  | 'urgent'
  | 'log'
  | 'remember'
  | 'holdQueue'
  | 'brief'
  | 'setAgentSession'
  | 'stream'
  | 'dropDraft'
  | 'ask'
  | 'retireAgent'
  | 'setExtensionState'
>

export interface Watcher {
  /** `frames` are JSON, and take a client that is at `before` to the session's present state. */
  update(frames: (Uint8Array | string)[], before: Snapshot): void
  deleted?(): void
  /** It only listens: it keeps neither the session nor its agent, and extensions are not told of it. */
  passive?: boolean
}

/** A session that is in memory. */
export interface SessionHandle {
  readonly session: Session
  readonly view: SessionView
  readonly state: Snapshot
  /** A session is not unloaded while it has a watcher. Returns the unwatch function. */
  watch(watcher: Watcher): () => void
  /** Keeps it loaded until the result is called. Unlike watching, this does not start the idle time afresh. */
  hold(): () => void
  /** Resolves with the rule's result once its change is committed. If it rejects, nothing has happened. */
  change<Result>(rule: (edit: SessionEdit) => Result | Promise<Result>): Promise<Result>
  /** Stores files as the session's blobs. */
  attach(files: Files): Promise<Attachment[]>
  /** Lets its agent, if it has one, save its state and exit. */
  releaseAgent(): Promise<void>
}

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
  loaded?(live: SessionHandle): (() => void) | undefined
  /** It has a watcher, after a time with none. */
  watched?(live: SessionHandle): void
  /** A message is being written, perhaps for a session that does not exist yet. This is repeated every few seconds. */
  warmingUp?(session: Pick<Session, 'id' | 'cwd'>): void
  /** The session that `warmingUp` was called for has not been made. */
  abandoned?(id: string): Promise<void>
  /** It is preparing the session's folder, so an agent that was started now could miss something. */
  changesFolder?(live: SessionHandle): boolean
  /** Before each command, in their order. It may make changes of its own. */
  preparing?(live: SessionHandle, command: Command): Promise<void>
  /** Before a command that is not a repeat, in the same change. */
  commanded?(edit: SessionEdit, command: Command): Promise<void>
  /** In the same change, once every `commanded` and the rules have accepted it. For work that cannot be taken back. */
  accepted?(edit: SessionEdit, command: Command, by: string): Promise<void>
  /**
   * Holds back the message that begins a turn: it is logged, but no agent gets it or is started for it until each
   * extension in turn has resolved. What it resolves with is applied in the change that lets the message go. `signal`
   * aborts if the turn is stopped, the session is deleted or the server closes; the next server calls this again.
   */
  beforePrompt?(live: SessionHandle, signal: AbortSignal): Promise<((edit: SessionEdit) => void) | void>
  /** Before a change that logs events is committed. It may add fields to `edit.events`, and must not fail. */
  committing?(edit: SessionEdit): Promise<void> | void
  /** In the change that logs a rewind. `paths` are the files that it has changed, so this must not fail. */
  rewound?(edit: SessionEdit, event: Rewound, paths: string[]): Promise<void>
  /** Before its agent is started, which can happen with no command, as after a restart. It must not fail. */
  starting?(session: Session): Promise<void>
  /** The session and its agent are gone, or it could not be created. */
  deleted?(session: Session): Promise<void>
  /** The server is stopping, and no session changes any more. */
  closed?(): Promise<void>
}
