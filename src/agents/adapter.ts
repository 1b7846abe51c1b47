// What an adapter is given, and what it provides. The messages themselves are in schemas/agent.ts.
import type { AgentCommand, AgentEvent, AgentStart } from '../../schemas/agent.ts'
import type { AgentInfo, AgentStatus } from '../../schemas/http.ts'

export type Prompt = Extract<AgentCommand, { type: 'prompt' }>
export type Attachment = NonNullable<Prompt['attachments']>[number]
export type Answer = Extract<AgentCommand, { type: 'answer' }>
export type Notice = Extract<AgentEvent, { type: 'notice' }>
export type Exited = Extract<AgentEvent, { type: 'exited' }>

/** What a keeper gives the adapter that it runs. */
export interface AgentHost {
  emit(event: AgentEvent): void
  /** Resolves when the keeper can hold more output. Waiting for it before reading on is what pauses an agent. */
  room(): Promise<void>
  /**
   * After an `early` start: resolves when the first command waits. Until then the agent must call no model, and leave
   * nothing behind, such as an empty conversation in its own list.
   */
  needed?: Promise<void>
}

export interface Agent {
  handle(command: AgentCommand): void
  /** Lets the agent save its state and exit. Whatever still runs soon after is killed. */
  close(): Promise<void>
}

/**
 * Turns one agent into plain messages. It runs in a keeper, whose environment is the one meant for the agent.
 * The ids of its blocks, calls and approvals must not repeat in a session, after a resume either.
 */
export type Adapter<Options = undefined> = (start: AgentStart, host: AgentHost, options: Options) => Agent

/** If it does not work, the text says what to do. */
export interface Checked {
  works: boolean
  problem?: AgentStatus['problem']
  text: string
}

/** What the server knows of an agent, without loading its adapter. */
export interface AgentDefinition extends AgentInfo {
  /** The URL of a module whose default export is the Adapter. */
  adapter: string
  /** Its adapter heeds `needed`, so it may be started while a message is still being written. */
  startsEarly?: boolean
  /** Plain data for the adapter, such as the program to run. */
  options?: unknown
  /** The URL of a module for the sessions that the agent has had outside Holdfast. See schemas/external-sessions.ts. */
  outside?: string
  /** Whether the user has already trusted this folder in the agent itself. */
  trusts?(cwd: string, env: NodeJS.ProcessEnv): Promise<boolean>
  /** For `holdfast doctor` and New session. It calls no model. */
  check?: () => Promise<Checked>
}
