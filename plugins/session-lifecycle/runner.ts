import type { AgentCommand, AgentEvent, AgentStart } from '../../schemas/agent.ts'
import type { TextDelta } from '../../schemas/frames.ts'
import type { AgentInfo } from '../../schemas/http.ts'

/** A run of an agent's output. About 512 KB at most, unless one event is larger. */
export interface AgentOutput {
  /** The number of the last thing in it. */
  seq: number
  events: AgentEvent[]
  /** The commands that the agent has been given since the output before. They need not be sent again. */
  handed: string[]
  /** First on a link from `find`: the unfinished text as it stood before `events`, each draft whole. */
  drafts?: TextDelta[]
}

/** The server's end of one running agent, which outlives the server. */
export interface AgentLink {
  /**
   * Everything that the agent says, once and in order. A slow reader pauses the agent. It ends after `detach`, or when
   * the agent and all of its processes are gone; by then every prompt that the agent got has been listed in `handed`.
   */
  output: AsyncIterable<AgentOutput>
  /** Whether it runs an older build than this server's. Known from the first output on. */
  readonly outdated: boolean
  /** On a link from `find` whose output has ended: the agent was already gone. */
  readonly foundGone: boolean
  /** On a link from `start`: it is not known to have ended. This needs no output to be read. */
  readonly running: boolean
  /** Commands reach the agent in order, and each `id` once however often it is sent. */
  send(id: string, command: AgentCommand): void
  /** Everything up to this number is stored, or need not be. */
  confirm(seq: number): void
  /** Keeps the agent from working while its output cannot be stored, or lets it go on. Stop reaches a paused agent. */
  pause(paused: boolean): void
  /** Lets the agent save its state and exit. */
  release(): void
  /** Ends the agent and all of its processes now. What it has said is still delivered. */
  kill(): void
  /** Leaves the agent running for the next server to find. */
  detach(): void
}

/** How the lifecycle reaches agents. A link's `id` is made by the caller: 16 hex digits, and is free again only after `forget`. */
export interface AgentRunner {
  agents: AgentInfo[]
  /** Whether the user has already trusted this folder in the agent itself. */
  trusts(agent: string, cwd: string): Promise<boolean>
  /** Whether it is safe to start this agent with `early`, in a folder that is trusted or not. */
  startsEarly(agent: string, trusted: boolean): boolean
  /** A failure to start arrives as an `exited` event. */
  start(id: string, agent: string, start: AgentStart): AgentLink
  /** Picks up after `seq`. If the agent is gone, the output has what it left behind, at least one batch, and ends. */
  find(id: string, seq: number): AgentLink
  /** Removes what an ended link left on disk, once its end is stored. */
  forget(id: string): Promise<void>
  /** Ends and forgets every agent of this data folder but these. */
  sweep(keep: Set<string>): Promise<void>
}
