import { Type, type Static } from '@sinclair/typebox'
import { Device } from './access.ts'
import { ApprovalRequest, LoggedEvent, Parent } from './events.ts'
import { Session } from './session.ts'
import { SharesChanged } from './shares.ts'
import { oneOf, optionalFlag, optionalText, tagged } from './shapes.ts'

export const TextDelta = tagged('text_delta', 'More text for a draft. Drafts are not logged', {
  id: Type.String(),
  kind: oneOf(['assistant_text', 'thinking'], { description: 'The type that it will be logged as' }),
  text: Type.String(),
  reset: optionalFlag('Start the draft afresh'),
  parent: Parent,
})
export type TextDelta = Static<typeof TextDelta>

export const DraftDropped = tagged('draft_dropped', 'The agent took a draft back', { id: Type.String() })
export type DraftDropped = Static<typeof DraftDropped>

export const StructuredReplay = tagged('structured_replay', 'One envelope of the history that an attach restores', {
  seq: Type.Integer({ minimum: 0, description: 'Counts the envelopes of this replay from 0' }),
  last: Type.Boolean(),
  truncated: Type.Boolean({ description: 'Events before `oldest` were left out' }),
  running: Type.Boolean({ description: 'As it was on attach' }),
  oldest: Type.Integer({ description: 'Where the unbroken run starts. Events before it are pins' }),
  resumed: Type.Boolean({ description: 'Holds only what follows `after`: keep your own `oldest` and `truncated`' }),
  events: Type.Array(Type.Union([...LoggedEvent.anyOf, TextDelta], { title: 'ReplayedEvent' })),
  session: Type.Optional(Session),
})
export type StructuredReplay = Static<typeof StructuredReplay>

export const SessionState = tagged('session_state', 'The whole session, when more than its `head` changes', {
  session: Session,
})

export const Ack = tagged('ack', 'The command is stored and will take effect. A repeat gets the same ack', {
  id: Type.String(),
  eventPos: Type.Optional(Type.Integer({ description: 'The event that the command logged' })),
})
export type Ack = Static<typeof Ack>

export const ErrorFrame = tagged('error', 'The command took no effect, and is not remembered', {
  id: optionalText("The command's id, if it had one"),
  code: Type.String(),
  message: Type.String(),
  retry: optionalFlag('The same command may work later'),
})
// Its default name would shadow `Error` in generated clients.
ErrorFrame.title = 'ErrorFrame'
export type ErrorFrame = Static<typeof ErrorFrame>

export const Ping = tagged('ping', 'Sent at least every 25 s', {})

export const DeviceAdded = tagged('device_added', 'A new token was issued', { device: Device })

export const SessionDeleted = tagged('session_deleted', 'A session is gone', { id: Type.String() })

export const OpenRequests = tagged(
  'open_requests',
  'What a session waits for. It holds until the next for that session',
  {
    id: Type.String({ description: "The session's" }),
    events: Type.Array(ApprovalRequest, { description: 'None, once one of them is settled: attach to learn the rest' }),
  },
)

export const ServerFrame = Type.Union(
  [
    ...LoggedEvent.anyOf,
    StructuredReplay,
    TextDelta,
    DraftDropped,
    SessionState,
    Ack,
    ErrorFrame,
    Ping,
    DeviceAdded,
    SharesChanged,
  ],
  { title: 'ServerFrame', description: "What a session's socket sends" },
)
export type ServerFrame = Static<typeof ServerFrame>

export const ListFrame = Type.Union([SessionState, SessionDeleted, OpenRequests, Ping, DeviceAdded, SharesChanged], {
  title: 'ListFrame',
  description: "What the session list's socket sends",
})
export type ListFrame = Static<typeof ListFrame>
