// What passes between a server and a keeper, one JSON object to a line. Either can be the older one, so these shapes
// only grow, and each side ignores what it does not know. They are types alone: a keeper never loads TypeBox.
import type { AgentCommand, AgentEvent, AgentStart } from './agent.ts'
import type { TextDelta } from './frames.ts'

/** The file that a server writes to start a keeper. The keeper lives no longer than it does. */
export interface KeeperRecord {
  /** The socket or named pipe to listen on. */
  address: string
  secret: string
  /** Identifies the code that was installed when the keeper started. */
  build: string
  /** How long to stay with no server and no work. */
  graceMs: number
  adapter: string
  options?: unknown
  start: AgentStart
}

export type ToKeeper =
  /** First on a connection. `seq` counts as a `confirm`. */
  | { type: 'hello'; secret: string; seq: number }
  | { type: 'command'; id: string; command: AgentCommand }
  | { type: 'confirm'; seq: number }
  /** While it is paused, the agent does no work, because what it says cannot be stored. */
  | { type: 'pause'; paused: boolean }
  | { type: 'release' }
  | { type: 'kill' }

/** One numbered piece of output: 1, 2, 3, … for each keeper. */
export type KeeperEntry =
  | { type: 'event'; seq: number; event: AgentEvent }
  | { type: 'handed'; seq: number; id: string }

/** Opens a connection or a spool: the confirmed point, and the drafts as of then. Entries follow from the next number. */
export interface KeeperWelcome {
  type: 'welcome'
  seq: number
  drafts: TextDelta[]
}

export type FromKeeper = KeeperWelcome | KeeperEntry

/** A journal has a `handed` for each prompt, then the spool. `end` says that nothing is missing from it. */
export type JournalLine = FromKeeper | { type: 'end' }
