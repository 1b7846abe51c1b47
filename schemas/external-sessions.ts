// What an agent's `outside` module provides: the sessions that the agent has had without Holdfast.
// It runs in the server, so it must not block. A Refusal that it throws reaches the client as it is.
import type { AgentEvent, Files } from './agent.ts'
import type { NewEvent } from './events.ts'

type AgentContent = 'assistant_text' | 'thinking' | 'tool_call' | 'tool_result' | 'notice'

/**
 * An event of the past. One whose `key` the log already has is left out. Turns are not given: one begins at each
 * `user_message` that is no steer and has no `parent`, and ends at the next, at a `turn_end`, or with the history.
 */
export type PastEvent = {
  key: string
  /** The model that gave this, by a name that the adapter accepts. */
  model?: string
  /** The model had not finished. If the history ends here, the turn was cut short. */
  goesOn?: boolean
} & (
  | Extract<AgentEvent, { type: AgentContent | 'turn_end' }>
  | (Omit<NewEvent<'user_message'>, 'attachments'> & { files?: Files })
)

/** Stored in one commit, so about 1 MB at most. */
export interface Batch {
  events: PastEvent[]
  /** How much of the reading is done, from 0 to 1. */
  progress?: number
  /** Plain data from which a later `read` goes on after this batch. */
  bookmark?: unknown
}

export interface Described {
  cwd: string
  title: string
}

export interface Listed {
  agentSessionId: string
  updatedAt: number
  /** Called only for those that are shown or imported. Undefined if it holds no conversation. */
  describe(): Promise<Described | undefined>
}

/** A process that has a session open. */
export interface AttachedProcess {
  agentSessionId: string
  /** It was started as Holdfast starts an agent, so it may be the session's own. */
  embedded: boolean
  /** It shows its user a request, and cannot go on without an answer. */
  waiting?: boolean
  /** Ends it, if it is provably still the same process. Resolves once it is gone. */
  end(): Promise<void>
}

/** Which part of a session is to go on as a new one. Positions are those of the session's log. */
export interface BranchRequest {
  /** Every id that the agent has known the session by, the present one first. */
  agentSessionIds: string[]
  /** The folder that `save` was given. */
  folder: string
  /** The folder from which `restore` will be asked for the new one, and where the agent will work. */
  target: { folder: string; cwd: string }
  positionOf: (event: Pick<PastEvent, 'key' | 'at'>) => number | undefined
  isKept: (pos: number) => boolean
  /** A record that does not reach this position lacks something that the agent must remember. */
  neededPos: number
  /** A record that reaches this position has everything. */
  lastPos: number
}

export interface ExternalSessions {
  /** In any order. */
  list(): Promise<Listed[]>
  /**
   * The history in order: all of it, or what follows the bookmark. It is read once, at the import, unless the agent's
   * definition has `catchesUp`. Then it must be cheap and give the adapter's keys.
   */
  read(
    session: { agentSessionId: string; cwd: string; openInTerminal?: boolean },
    bookmark?: unknown,
  ): AsyncIterable<Batch>
  /** The last events of the history, at a cost that does not grow with it. They are shown while it is read. */
  newest?(agentSessionId: string): Promise<PastEvent[]>
  /** Keeps a copy of the agent's record in the session's folder. Called at each poll, if the definition has `catchesUp`. */
  save?(agentSessionId: string, folder: string): Promise<void>
  /** Gives the agent whatever it has lost of that copy. */
  restore?(agentSessionId: string, folder: string): Promise<void>
  /** The session is about to be resumed, so the agent must not delete it as old. */
  renew?(agentSessionId: string): Promise<void>
  /** Copies the kept part of a session, and resolves with the copy's id. Without one, the agent starts afresh. */
  branch?(request: BranchRequest): Promise<string | undefined>
  holders?(): Promise<AttachedProcess[]>
  /** The program and arguments that continue a session in a terminal, in its folder. */
  resumeCommand?(agentSessionId: string): { argv: string[]; env?: Record<string, string> }
}

/** The module's default export. It gets the agents' environment, and the `options` of the agent's definition. */
export type OpenExternalSessions<Options = unknown> = (env: NodeJS.ProcessEnv, options: Options) => ExternalSessions
