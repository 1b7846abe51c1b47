import type { Conversation } from '../../client/index.ts'
import type { Server } from '../server.ts'

/** What every part of an open conversation needs. It stays the same object while the conversation streams. */
export interface ChatContext {
  server: Server
  conversation: Conversation
  cwd: string
}
