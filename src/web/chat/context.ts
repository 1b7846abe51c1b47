import type { Conversation, EventOf } from '../../client/index.ts'
import type { Server } from '../server.ts'

/** Where the user wants to go back from: a message, the end of a turn, or an earlier rewind. */
export type TurnPoint =
  | EventOf<'user_message' | 'turn_end'>
  | Pick<EventOf<'rewound'>, 'type' | 'pos' | 'files' | 'conversation' | 'parent'>

/** What every part of an open conversation needs. It stays the same object while the conversation streams. */
export interface ChatContext {
  server: Server
  conversation: Conversation
  cwd: string
  /** The viewer may only read: nothing is offered that sends a command or opens a file. */
  readOnly?: boolean
  /** The name of the session's machine, while that is out of reach. */
  away?: string
  /** Open calls are not known to be running: the machine is away, or a terminal waits for permission. */
  paused?: boolean
  /** The `pos` of each step and long prompt that the reader has opened, so that it is open when it is drawn again. */
  unfolded?: Set<number>
  /** Opens the sheet with Undo, Edit, Retry and Branch. Missing within abandoned turns. */
  openActions?: (point: TurnPoint) => void
}
