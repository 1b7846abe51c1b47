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
  /** Opens the sheet with Undo, Edit, Retry and Branch. Missing within abandoned turns. */
  openActions?: (point: TurnPoint) => void
}
