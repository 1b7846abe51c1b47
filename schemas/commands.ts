import { Type, type Static, type TProperties } from '@sinclair/typebox'
import { answerFields, Delivery } from './events.ts'
import { MAX_ATTACHMENTS } from './limits.ts'
import { optionalFlag, tagged } from './shapes.ts'

export const CommandId = Type.String({
  minLength: 1,
  maxLength: 128,
  description: 'Made by the client. In one session, a command with this id takes effect once',
})

const command = <const Tag extends string, Fields extends TProperties>(
  type: Tag,
  description: string,
  fields: Fields,
) => tagged(type, description, { id: CommandId, ...fields })

const Name = Type.String({ minLength: 1, maxLength: 200 })

/** The last time that a `Date` can hold. */
const LATEST_DATE = 8.64e15

export const Send = command('send', "Send a message. The command's id becomes the message's", {
  text: Type.String(),
  delivery: Type.Optional(Delivery),
  at: Type.Optional(
    Type.Integer({
      minimum: 0,
      maximum: LATEST_DATE,
      description: 'It stays in the queue until this time, in ms since 1970. A time that has passed means now',
    }),
  ),
  replaces: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 128,
      description: 'An edit: it takes the place of this queued message, or is refused if that is no longer queued',
    }),
  ),
  attachments: Type.Optional(
    Type.Array(
      Type.Object(
        { blob: Name, name: Type.Optional(Type.String({ maxLength: 255 })) },
        { title: 'AttachmentRef', description: 'A blob that was uploaded to this session' },
      ),
      { maxItems: MAX_ATTACHMENTS },
    ),
  ),
})

export const Cancel = command('cancel', 'Take a message off the queue', {
  messageId: CommandId,
  unacked: optionalFlag('The message may not have arrived. If it comes later, it is refused'),
})

export const Answer = command('answer', 'Answer an approval. The first valid answer wins', {
  approvalId: Type.String(),
  optionId: Type.String(),
  ...answerFields,
})

export const Interrupt = command('interrupt', 'Stop the turn, and hold the queue', {
  seen: Type.Optional(Type.Integer({ minimum: 0, description: 'Spares a turn that began after this `pos`' })),
  holds: Type.Optional(
    Type.Array(CommandId, {
      maxItems: 1000,
      description:
        'The messages that waited when Stop was pressed, sent or not. Each is held, even if it comes later, or its turn is stopped',
    }),
  ),
})

export const StopTask = command('stop_task', 'End one background task, and leave the rest', { taskId: Name })
export const ReconnectMcp = command('reconnect_mcp', "Connect anew to one of the session's `mcpServers`", {
  server: Name,
})
export const ResumeQueue = command('resume_queue', 'Let held messages run', {})

export const Configure = command('configure', 'Change settings of the session', {
  mode: Type.Optional(Name),
  model: Type.Optional(Name),
  effort: Type.Optional(Name),
  title: Type.Optional(Name),
  archived: Type.Optional(Type.Boolean()),
  pinned: Type.Optional(Type.Boolean()),
  read: Type.Optional(
    Type.Integer({ minimum: 0, description: 'The newest `pos` that was read. It only moves forwards, up to `head`' }),
  ),
})

export const Rewind = command('rewind', 'Go back to just before the event at `to`. Refused while a turn runs', {
  to: Type.Integer({ minimum: 2, description: "Inside a turn, it stands for the turn's start" }),
  files: optionalFlag('Reverse what the turns since then changed. True by default'),
  conversation: optionalFlag('Abandon those turns, and have the agent forget them. True by default'),
  seen: Type.Optional(
    Type.Integer({ minimum: 0, description: 'Refuses it if a turn or a rewind came after this `pos`' }),
  ),
  force: optionalFlag("Overwrite others' edits, and pass over turns that have no checkpoint"),
})

export const Command = Type.Union(
  [Send, Cancel, Answer, Interrupt, ResumeQueue, Configure, StopTask, ReconnectMcp, Rewind],
  { title: 'Command' },
)
export type Command = Static<typeof Command>
export type CommandOf<Tag extends Command['type']> = Extract<Command, { type: Tag }>
