import { Type, type Static, type TProperties } from '@sinclair/typebox'
import { Checkpoint, HeadMoved, SkippedFile } from './checkpoints.ts'
import { named, oneOf, optionalFlag, optionalText, tagged, time, type Without } from './shapes.ts'

export const Parent = optionalText("On a subagent's output: the id of the call that started it")

const logged = <const Tag extends string, Fields extends TProperties>(type: Tag, description: string, fields: Fields) =>
  tagged(type, description, {
    pos: Type.Integer({ minimum: 1, description: 'The place in the log: 1, 2, 3, … with no holes' }),
    ts: time('When it was committed'),
    ...fields,
    at: Type.Optional(time('When an imported event first happened')),
    parent: Parent,
    full: Type.Optional(
      Type.Object(
        {
          blob: Type.String(),
          bytes: Type.Integer(),
          missing: optionalFlag('Its file is gone, so the rest cannot be had'),
        },
        { title: 'FullEvent', description: "On a shortened event: the blob that holds the whole event's JSON" },
      ),
    ),
  })

export const Attachment = named('Attachment', {
  blob: Type.String(),
  name: Type.Optional(Type.String()),
  mime: Type.String(),
  bytes: Type.Integer(),
})
export type Attachment = Static<typeof Attachment>

export const Delivery = oneOf(['queue', 'steer'], {
  description: 'During a turn, `queue` waits for its end and `steer` joins it',
})

const Outcome = oneOf(['allowed', 'denied', 'cancelled'])
const By = optionalText('The name of the device that answered')

export const Stamp = Type.Object(
  { outcome: Outcome, by: By, ts: time('When it was resolved') },
  { title: 'Stamp', description: 'How an approval ended. Every resolved request that is read back has one' },
)
export type Stamp = Static<typeof Stamp>

export const ApprovalOption = named('ApprovalOption', {
  id: Type.String(),
  label: Type.String(),
  effect: oneOf(['allow_once', 'allow_always', 'deny']),
})
export type ApprovalOption = Static<typeof ApprovalOption>

/** What an `answer` command says, besides the option that it chooses. */
export const answerFields = {
  answers: Type.Optional(
    Type.Record(Type.String(), Type.Union([Type.String(), Type.Array(Type.String())]), {
      description: "For a question: the reply to each question, by the question's text",
    }),
  ),
  message: optionalText('Why it is denied, for the agent'),
}

const message = {
  id: Type.String(),
  text: Type.String(),
  attachments: Type.Optional(Type.Array(Attachment)),
  by: optionalText('The name of the device that sent it'),
}
const block = { id: Type.String(), text: Type.String(), partial: optionalFlag('It was cut short') }

export const SessionInit = logged('session_init', 'The anchor: always `pos` 1, and always replayed', {
  agent: Type.String(),
  cwd: Type.String(),
})

export const MessageQueued = logged(
  'message_queued',
  'Accepted during a turn, or for later; the agent has not read it',
  {
    ...message,
    delivery: Delivery,
    sendAt: Type.Optional(time('The `at` of its `send`: it does not go before then')),
    place: Type.Optional(
      Type.Integer({ description: 'On an edit: the `pos` of its first version, whose place in the queue it has' }),
    ),
  },
)

export const UserMessage = logged('user_message', 'A message, at the place where the agent took it', {
  ...message,
  steer: optionalFlag('It joined a running turn'),
})

export const MessageCancelled = logged('message_cancelled', 'A message was taken off the queue', {
  id: Type.String(),
  by: optionalText('The name of the device that cancelled it'),
  replacedBy: optionalText('It was edited, and this is the id of the new version'),
})

export const TurnStart = logged('turn_start', 'The agent began to work, on a message or by itself', {})

export const AssistantText = logged(
  'assistant_text',
  'A finished block of reply; replaces the draft with its id',
  block,
)

export const Thinking = logged('thinking', 'A finished block of thinking; replaces the draft with its id', block)

export const Retracted = logged('retracted', 'The agent withdrew finished blocks', { ids: Type.Array(Type.String()) })

export const ToolCall = logged('tool_call', 'The agent calls a tool', {
  id: Type.String(),
  name: Type.String(),
  input: Type.Unknown(),
})

export const ToolResult = logged('tool_result', 'What the call with this id gave', {
  id: Type.String(),
  name: Type.String(),
  output: Type.String(),
  isError: Type.Optional(Type.Boolean()),
  attachments: Type.Optional(Type.Array(Attachment)),
})

export const ApprovalRequest = logged('approval_request', 'The agent waits for an `answer`', {
  id: Type.String(),
  kind: oneOf(['tool', 'question', 'plan']),
  name: Type.String(),
  input: Type.Unknown({
    description: 'For a `question`, `{questions: Question[]}`; for a `plan`, `{plan}` in Markdown',
  }),
  callId: optionalText('The `tool_call` that it is about'),
  reason: optionalText('Why the agent asks, if it says'),
  options: Type.Array(ApprovalOption),
  stamp: Type.Optional(Stamp),
})

export const ApprovalResolved = logged('approval_resolved', 'An approval ended', {
  id: Type.String(),
  outcome: Outcome,
  by: By,
  optionId: optionalText('The option that was chosen'),
  ...answerFields,
})

export const TurnEnd = logged('turn_end', "Closes the turn's open calls, but not background work or its approvals", {
  reason: oneOf(['done', 'interrupted', 'error']),
  checkpoint: Type.Optional(Checkpoint),
})

export const Rewound = logged('rewound', 'The session went back to how it was just before the event at `to`', {
  to: Type.Integer(),
  files: Type.Boolean(),
  conversation: Type.Boolean({ description: 'The events from `to` up to this one are abandoned' }),
  by: optionalText('The name of the device that asked for it'),
  checkpoint: Type.Optional(Checkpoint),
  paths: Type.Optional(Type.Array(Type.String(), { description: 'The first 100 files that it changed' })),
  unrestored: Type.Optional(
    Type.Array(Type.String(), { description: 'The first 100 that were edited meanwhile, or could not be written' }),
  ),
  skipped: Type.Optional(Type.Array(SkippedFile, { description: 'The first 100' })),
  headMoved: Type.Optional(HeadMoved),
  uncovered: Type.Optional(
    Type.Integer({ description: 'How many turns had no checkpoint, so that their changes stay' }),
  ),
})

export const Notice = logged('notice', 'Something to tell the user: an error, a limit, a change of mode', {
  level: oneOf(['info', 'warning', 'error']),
  code: Type.String(),
  text: Type.String({ description: 'In English' }),
  values: Type.Optional(
    Type.Record(Type.String(), Type.Unknown(), { description: 'What `text` was made from. Each code has its own' }),
  ),
})

export type Rewound = Static<typeof Rewound>

export const LoggedEvent = Type.Union(
  [
    SessionInit,
    MessageQueued,
    UserMessage,
    MessageCancelled,
    TurnStart,
    AssistantText,
    Thinking,
    Retracted,
    ToolCall,
    ToolResult,
    ApprovalRequest,
    ApprovalResolved,
    TurnEnd,
    Notice,
    Rewound,
  ],
  { title: 'LoggedEvent' },
)
export type LoggedEvent = Static<typeof LoggedEvent>
export type EventOf<Tag extends LoggedEvent['type']> = Extract<LoggedEvent, { type: Tag }>

/** An event that has no place in a log yet. */
export type NewEvent<Tag extends LoggedEvent['type'] = LoggedEvent['type']> = Without<
  EventOf<Tag>,
  'pos' | 'ts' | 'full'
>
