import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalFlag, optionalText, time } from './shapes.ts'
import { BackgroundTask, Usage } from './controls.ts'
import { WaitingCommand } from './fleet.ts'
import { BranchSummary } from './git.ts'
import { McpServer } from './mcp.ts'

export const Session = named('Session', {
  id: Type.String(),
  machine: Type.String({ description: 'The machine that has its folder' }),
  agent: Type.String(),
  cwd: Type.String(),
  title: Type.String({ description: 'The start of the first message, until it is renamed' }),
  titleInherited: optionalFlag("It is a fork that has not been renamed, so its title is made from its original's"),
  running: Type.Boolean({ description: 'True from the moment a message is taken until the agent is idle' }),
  status: oneOf(['idle', 'starting', 'working', 'waiting', 'stopping']),
  queueHeld: Type.Boolean({ description: 'Queued messages wait for `resume_queue`' }),
  head: Type.Integer({ description: 'The newest `pos`' }),
  createdAt: time('When it was created'),
  updatedAt: time('When it last had a message, a reply, an approval or the end of a turn'),
  preview: Type.String({ description: 'One line of the newest message, reply, approval or error' }),
  previewNotice: Type.Optional(
    Type.Object(
      { code: Type.String(), values: Type.Record(Type.String(), Type.Unknown()) },
      { title: 'PreviewNotice', description: 'If `preview` is of an error: its notice, with long values cut' },
    ),
  ),
  archived: Type.Boolean(),
  pinned: optionalFlag('It stays at the top of the list'),
  read: Type.Optional(Type.Integer({ description: 'The newest `pos` that the user has read, on any device' })),
  outcome: Type.Optional(
    oneOf(['done', 'interrupted', 'error'], { description: "The last turn's `reason`. A rewind clears it" }),
  ),
  outcomePos: Type.Optional(
    Type.Integer({ description: "The `pos` of that turn's end. The session is unread while `read` is below it" }),
  ),
  agentLost: optionalFlag('That turn is `interrupted` because its agent went while no server ran, not by a Stop'),
  changes: Type.Optional(
    Type.Object(
      { files: Type.Integer(), added: Type.Optional(Type.Integer()), removed: Type.Optional(Type.Integer()) },
      { title: 'ChangesSize', description: 'What the Changes screen showed after its last turn or rewind' },
    ),
  ),
  nextSendAt: Type.Optional(time('When the first of the messages that were sent with `at` is due')),
  scheduled: Type.Optional(
    Type.Array(Type.Integer(), {
      description: 'The `pos` of each queued message that waits for its time, and is not held',
    }),
  ),
  turnStartedAt: Type.Optional(time('When the turn began, while one is under way')),
  todos: Type.Optional(
    Type.Object(
      { done: Type.Integer(), total: Type.Integer() },
      { title: 'TodoProgress', description: "The agent's to-do list, if the running or last turn touched it" },
    ),
  ),
  away: optionalFlag('Its machine is out of reach. It can be read, and a message to it waits'),
  waiting: Type.Optional(
    Type.Array(WaitingCommand, { description: 'What waits for its machine to be back, in order' }),
  ),
  mode: optionalText('The permission mode, if one was chosen'),
  model: optionalText('The model, if one was chosen'),
  effort: optionalText('How hard the model is asked to think, if that was chosen'),
  usage: Type.Optional(Usage),
  background: Type.Optional(Type.Integer({ description: 'How many background tasks run, if any do' })),
  tasks: Type.Optional(Type.Array(BackgroundTask, { description: 'The first 50 of them, if the agent names them' })),
  mcpServers: Type.Optional(
    Type.Array(McpServer, { description: 'The first 50, while an agent runs that reports them' }),
  ),
  continuing: optionalFlag('Subagents are at work, and the agent will go on by itself when they report'),
  agentSessionId: optionalText("The agent's own id for the conversation"),
  openInTerminal: optionalFlag('Another program has it open. It is followed, and takes no message'),
  waitsInTerminal: optionalFlag('The terminal that has it open waits for an answer there'),
  importing: Type.Optional(Type.Integer({ description: 'While its history is read: how much is done, in percent' })),
  branch: optionalText('The branch that its own worktree is on, or `(detached at COMMIT)`'),
  base: optionalText('The branch that its worktree started from, and is merged into'),
  git: Type.Optional(BranchSummary),
  rewinds: Type.Optional(
    Type.Array(named('ConversationRewind', { pos: Type.Integer(), to: Type.Integer(), conversation: Type.Boolean() }), {
      description: 'Its `rewound` events that abandoned turns, for a reader that has only a part of the log',
    }),
  ),
  repository: optionalText('The folder that its worktree was made from'),
  problem: Type.Optional(
    Type.Object(
      { code: Type.String(), message: Type.String() },
      {
        title: 'Problem',
        description:
          'Why nothing can be stored just now. It goes when writes work again. With `machine_away`, it only sums up `waiting`',
      },
    ),
  ),
})
export type Session = Static<typeof Session>
