import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalText, time } from './shapes.ts'

export const PushSubscription = Type.Object(
  {
    endpoint: Type.String({ maxLength: 2048 }),
    keys: Type.Object({ p256dh: Type.String({ maxLength: 100 }), auth: Type.String({ maxLength: 30 }) }),
    language: Type.Optional(
      Type.String({
        maxLength: 35,
        description: 'Of its notifications, as a BCP 47 tag. English if there is no such translation',
      }),
    ),
  },
  { title: 'PushSubscription', description: "What a browser's `PushSubscription.toJSON()` gives" },
)
export type PushSubscription = Static<typeof PushSubscription>

export const PushStatus = named('PushStatus', {
  publicKey: Type.String({ description: "This server's `applicationServerKey`, in base64url" }),
  endpoint: optionalText('That of the asking device, if it is subscribed'),
  language: optionalText('That of its subscription'),
  notifyUrl: Type.Boolean({ description: 'The server also posts to ntfy or a webhook' }),
})
export type PushStatus = Static<typeof PushStatus>

export const Presence = named('Presence', {
  page: Type.String({ maxLength: 64, description: 'Made up by the page, to tell it from others of its device' }),
  sessionId: Type.Optional(Type.String({ maxLength: 64, description: 'What it shows. Left out, the user has left' })),
  forMs: Type.Optional(
    Type.Integer({ minimum: 1, maximum: 120_000, description: 'How long it counts. 30 seconds by default' }),
  ),
  seen: Type.Optional(
    Type.Integer({ minimum: 0, description: 'The newest `pos` that the user has seen. All of the log by default' }),
  ),
})
export type Presence = Static<typeof Presence>

export const Notification = Type.Object(
  {
    kind: oneOf(['needs_you', 'finished', 'failed', 'test']),
    title: Type.String({ description: 'Names the folder and the machine' }),
    body: Type.String({ description: 'The request, the reply or the error, as one line of plain text' }),
    tag: Type.String({ description: 'The same for the same cause, and unique across servers' }),
    badge: Type.Integer({ description: "How many of this server's sessions wait for an answer" }),
    machine: Type.String(),
    ts: time('When it happened'),
    folder: optionalText("The last part of the session's `cwd`"),
    sessionId: Type.Optional(Type.String()),
    sessionTitle: Type.Optional(Type.String()),
    pos: Type.Optional(Type.Integer({ description: 'Of the event that caused it' })),
    approvalId: optionalText('The card to open'),
  },
  { title: 'Notification', description: 'The payload of a push' },
)
export type Notification = Static<typeof Notification>
