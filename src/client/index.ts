export type * from '../../schemas/index.ts'
export { sharedSessionId } from '../../schemas/share-token.ts'
export type { CacheLimits } from './cache.ts'
export { Client, type ClientOptions, type ClientView } from './client.ts'
export type {
  Conversation,
  ConversationView,
  OpenOptions,
  PageOptions,
  ResendOptions,
  RewindOptions,
  SendOptions,
} from './conversation.ts'
export type { ServerOptions } from './endpoint.ts'
export { HoldfastError, type Bytes, type Problem, type Query, type RequestOptions } from './http.ts'
export type { ApprovalItem, Item, RewoundItem, ToolItem } from './items.ts'
export type { Observable } from './observable.ts'
export type { NewCommand } from './outbox.ts'
export type { Outgoing, OutgoingMessage, Upload } from './outgoing.ts'
export { pair } from './pair.ts'
export { randomId, type Timing } from './platform.ts'
export { initialState, reduce, type Draft, type Input, type State } from './reducer.ts'
export { compareSessions, type SessionFilter, type SessionListView, type SessionWatcher } from './session-list.ts'
export { hasEnded, type Connection, type Socket, type SocketOptions } from './socket.ts'
export { memoryStore, type Store } from './store.ts'
export { createViewer, type Gap, type QueuedMessage, type View } from './view.ts'
