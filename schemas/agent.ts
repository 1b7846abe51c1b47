// What passes between the server and an agent: plain data, because it crosses from one process to another.
// A keeper can be older than its server, so these shapes only grow, like the wire's.
import { Type, type Static, type TObject } from '@sinclair/typebox'
import { Answer, StopTask } from './commands.ts'
import { BackgroundTask, Controls, Usage } from './controls.ts'
import * as events from './events.ts'
import { DraftDropped, TextDelta } from './frames.ts'
import { McpServer } from './mcp.ts'
import { optionalFlag, optionalText, tagged, time } from './shapes.ts'

export const AgentStart = Type.Object({
  cwd: Type.String(),
  trusted: Type.Boolean({ description: "The folder's own hooks and settings may be loaded" }),
  resume: optionalText('The newest id that the agent gave in `identified`'),
  forkOf: optionalText('Start from a copy of this conversation, and leave it as it is'),
  mode: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  effort: Type.Optional(Type.String()),
  early: optionalFlag('No message has been sent yet, and perhaps none will be'),
  folder: Type.String({
    description: "For the adapter's own files. It may not exist yet. It is backed up and deleted with the session",
  }),
})
export type AgentStart = Static<typeof AgentStart>

const MessageId = Type.String()
const Key = optionalText("The agent's own id for this event. A second event with it is not logged")

const SaidAt = Type.Optional(time('When the agent said so. The keeper adds it, since a server may hear it much later'))

export const AgentCommand = Type.Union([
  tagged('prompt', 'A message. It ends as `taken` or `returned`. During a turn, it is a steer', {
    messageId: MessageId,
    text: Type.String(),
    briefing: optionalText('From Holdfast, not the user: what the agent must know before it reads the message'),
    attachments: Type.Optional(
      Type.Array(Type.Object({ path: Type.String(), mime: Type.String(), name: Type.Optional(Type.String()) })),
    ),
  }),
  tagged('withdraw', 'Give back a prompt as `returned`, unless it is too late', { messageId: MessageId }),
  Type.Omit(Answer, ['id']),
  Type.Omit(StopTask, ['id']),
  tagged('interrupt', 'Refuse every open approval, return every unread prompt, then end the turn if there is one', {}),
  tagged('configure', 'Switch mode, model or effort', {
    mode: Type.Optional(Type.String()),
    model: Type.Optional(Type.String()),
    effort: optionalText('`auto` leaves it to the agent'),
  }),
  tagged('reconnect_mcp', 'Connect to an MCP server anew', { server: Type.String() }),
])
export type AgentCommand = Static<typeof AgentCommand>

const forLog = <Schema extends TObject>(schema: Schema) =>
  Type.Composite([Type.Omit(schema, ['pos', 'ts', 'full']), Type.Object({ key: Key })])

const Files = Type.Optional(
  Type.Array(Type.Object({ mime: Type.String(), base64: Type.String(), name: Type.Optional(Type.String()) }), {
    description: 'Stored as blobs, and logged as `attachments`',
  }),
)

export type Files = Static<typeof Files>

export const AgentEvent = Type.Union([
  tagged('ready', 'Once, when the agent has started. It gets no command before', { controls: Controls }),
  tagged('controls', 'What it supports has changed', { controls: Controls }),
  tagged('configured', 'A setting has changed by itself, or as part of an answer', {
    effort: optionalText('`auto` leaves it to the agent'),
    mode: Type.Optional(Type.String()),
    model: Type.Optional(Type.String()),
  }),
  tagged('usage', '`costUsd` is what was spent since the last report', Usage.properties),
  tagged('identified', 'The id by which the conversation can be resumed, as soon as it can', {
    agentSessionId: Type.String(),
  }),
  tagged('taken', 'The agent reads this prompt now. Outside a turn, that starts one', {
    messageId: MessageId,
    key: Key,
  }),
  tagged('returned', 'The agent has not read this prompt and never will', { messageId: MessageId }),
  tagged('turn_start', 'The agent began a turn. It means nothing during one', { saidAt: SaidAt }),
  Type.Composite([Type.Omit(forLog(events.TurnEnd), ['checkpoint']), Type.Object({ saidAt: SaidAt })]),
  TextDelta,
  DraftDropped,
  forLog(events.AssistantText),
  forLog(events.Thinking),
  forLog(events.Retracted),
  forLog(events.ToolCall),
  Type.Composite([Type.Omit(forLog(events.ToolResult), ['attachments']), Type.Object({ files: Files })]),
  forLog(events.Notice),
  Type.Composite([
    Type.Omit(events.ApprovalRequest, ['pos', 'ts', 'full', 'stamp']),
    Type.Object({ background: optionalFlag('It stays open past `turn_end`, which cancels the others') }),
  ]),
  tagged('approval_withdrawn', 'The agent no longer waits for this answer', { id: Type.String() }),
  tagged('background', 'How many background tasks run now. Any keeps the agent alive', {
    count: Type.Integer(),
    tasks: Type.Optional(Type.Array(BackgroundTask)),
    continuing: optionalFlag(
      'Said before `turn_end`. It holds until the turn that the subagents cause has started, or none will',
    ),
  }),
  tagged('mcp_servers', 'All of them, whenever one changes', { servers: Type.Array(McpServer) }),
  tagged('exited', 'The agent is gone, or could not start. Nothing follows', {
    code: Type.String(),
    text: Type.String({ description: 'The cause and what to do. Shown if it cut work short' }),
    values: events.Notice.properties.values,
  }),
])
export type AgentEvent = Static<typeof AgentEvent>
