// Every notice's code and values, so that a client can word a notice itself without parsing its `text`.
// lib/notices.ts has the English. Codes and values only grow, and an event from before `values` has only its `text`.
import { Type, type Static, type TProperties } from '@sinclair/typebox'
import { oneOf, optionalFlag, optionalText, time } from './shapes.ts'

const entry = <Fields extends TProperties>(description: string, fields: Fields) => Type.Object(fields, { description })
const text = Type.String()
const count = Type.Integer()

const agent = Type.String({ description: "The agent's label" })
const detail = optionalText('The words of the agent, a tool or the system, as they gave them')
const said = { agent, detail }
const ending = { exitCode: Type.Optional(count), signal: Type.Optional(text) }
const writeError = optionalText('Why the data folder cannot be written to')
const choice = { id: text, label: text }
const gitAction = {
  action: oneOf(['commit', 'push', 'update', 'merge', 'pull_request']),
  by: Type.String({ description: 'The device that asked for it' }),
  branch: text,
  base: text,
}
const tasks = Type.Array(text, { description: 'What each of the lost tasks was for' })

/** Why an agent is gone. One that cuts work short is logged as a notice. */
export const EXIT_CAUSES = {
  agent_exited: entry("The agent's program ended", { agent: Type.Optional(agent), ...ending, detail }),
  agent_failed: entry('The agent broke, stayed silent or speaks another version of ACP', {
    agent: Type.Optional(agent),
    detail,
    stderr: Type.Optional(text),
    silentSeconds: Type.Optional(count),
    versions: Type.Optional(Type.Object({ agent: count, holdfast: count })),
  }),
  authentication_failed: entry('The agent is not logged in', { ...said, login: optionalText('The command for it') }),
  cwd_missing: entry("The session's folder is gone or, with no `detail`, is not a folder", { cwd: text, detail }),
  folder_not_trusted: entry("The agent would load an untrusted folder's settings", { agent, path: text }),
  keeper_died: entry('The keeper died, so output may be missing', {
    ...ending,
    stderr: Type.Optional(text),
    writeError,
  }),
  keeper_stopped: entry('The keeper got a signal', { signal: text }),
  output_too_large: entry('One piece of output was over the limit', { limitBytes: count }),
  program_missing: entry("The agent's program cannot be run or, with no `detail`, was not found", {
    ...said,
    program: Type.Optional(text),
    bundled: optionalFlag('It is the one that came with Holdfast'),
    install: optionalText('The command that installs it'),
    option: oneOf(['--agent', '--claude-path'], { description: 'The option of `holdfast serve` that names it' }),
  }),
  start_failed: entry('The agent could not be started', { detail, writeError }),
}

export const NOTICES = {
  ...EXIT_CAUSES,

  agent_lost: entry('The agent stopped while the server was down', { outputMayBeMissing: Type.Boolean() }),
  background_lost: entry('The agent went before its subagents had finished', { tasks }),
  background_stopped: entry('Stop came before the subagents had reported', {}),
  command_refused: entry('A command that had waited for its machine was refused', {
    command: Type.String({ description: 'Its `type`' }),
    commandId: Type.Optional(text),
    by: Type.String({ description: 'The device that sent it' }),
    error: text,
    detail: text,
    words: optionalText("A message's text"),
    attachments: Type.Optional(Type.Array(text, { description: "The names of a message's attachments" })),
  }),
  effort_changed: entry('The effort changed', choice),
  message_missing: entry('Part of a waiting message is lost, so it was not sent', {}),
  message_refused: entry('The agent did not take a message', {}),
  mode_changed: entry('The mode changed', choice),
  model_changed: entry('The model changed', choice),
  prompt_delayed: entry('A message waits until the data folder can be written to', { detail }),
  tasks_ended: entry('Background work ended with the agent', { tasks }),

  checkpoint_failed: entry("A snapshot failed, so a turn's changes to files cannot be undone", { detail: text }),
  rewound: entry('Follows a `rewound` event, for a client that does not know those', {
    conversation: Type.Boolean(),
    files: Type.Optional(Type.Integer({ description: 'How many were restored' })),
    left: Type.Optional(Type.Integer({ description: 'How many could not be' })),
    uncovered: Type.Optional(count),
    headMoved: optionalFlag('Commits were made meanwhile'),
  }),

  event_damaged: entry('Stands in for a damaged event', { lost: optionalFlag('A repair could not save it') }),
  event_too_large: entry('Stands in for an event that is only in `full`', { eventType: text }),
  forked: entry('The session is a fork', {
    title: text,
    notCopied: optionalText('The paths that its worktree did not get from the original'),
  }),
  git_action: entry('A git action was done', {
    ...gitAction,
    commit: Type.Optional(text),
    subject: optionalText("The first line of a commit's message"),
    url: Type.Optional(text),
    pullRequest: Type.Optional(count),
    queued: optionalFlag('The forge has yet to do the merge'),
  }),
  git_action_failed: entry('A git action was refused or failed', { ...gitAction, error: text, detail }),
  lines_skipped: entry('An import could not read some lines', { count, path: text }),
  opened_in_terminal: entry('A terminal opened the session while its agent worked here', {}),
  base_not_fetched: entry('The worktree starts from the base as it was last known', { base: text, detail }),
  files_not_copied: entry('Files of `.worktreeinclude` are not in the worktree', { files: Type.Array(text) }),
  submodules_missing: entry('Submodules are empty or, with no `detail`, need a trusted folder to be fetched', {
    paths: Type.Array(text),
    detail,
  }),
  setup_failed: entry('The set-up command failed or, with neither value, was cut off', ending),
  setup_skipped: entry('The set-up command was not run, since the folder is not trusted', { command: text }),
  started_afresh: entry('The agent cannot go back, so it is given the kept conversation as text', {
    agent,
    omitted: Type.Optional(Type.Integer({ description: 'How many earlier entries did not fit' })),
  }),

  agent_notice: entry("An ACP agent's own notice", { title: text, detail }),
  attachment_missing: entry("An attachment's file is gone", { name: text }),
  background_task: entry('A background task ended', { status: text, description: text }),
  cleared: entry('The context was cleared', {}),
  command_output: entry('What a slash command or shell command printed', { detail }),
  compacted: entry('The context was compacted', { summarized: optionalFlag('Claude goes on from a summary') }),
  compaction_failed: entry('The context was not compacted', { detail }),
  demo_error: entry("The demo agent's scripted error", {}),
  informational: entry("Claude Code's own notice", { detail }),
  max_tokens: entry('The turn reached its limit of tokens', { agent }),
  max_turn_requests: entry('The turn reached its limit of steps', { agent }),
  mcp_failed: entry('An MCP server does not work', { server: text, status: oneOf(['failed', 'needs-auth']), detail }),
  model_error: entry("The model's API gave an error. Only named by `as`", { error: text, detail: text }),
  model_refusal_fallback: entry('The model refused, and another took over', { detail }),
  model_refusal_no_fallback: entry('The model refused', { detail }),
  not_answered: entry('The agent asked something while it started', { ...said, url: Type.Optional(text) }),
  not_configured: entry('A setting was not applied', {
    ...said,
    setting: oneOf(['mode', 'model', 'effort', 'folder_rules']),
    reason: Type.Optional(oneOf(['bypass_forbidden', 'bypass_needs_idle'])),
  }),
  refusal: entry('The agent refused to go on', { agent }),
  resume_failed: entry('The agent could not resume, and starts afresh', { ...said, agentSessionId: text }),
  resume_unsupported: entry('The agent starts afresh', { agent, action: oneOf(['resume', 'fork']) }),
  retrying: entry('A request to the model is retried', {
    error: text,
    httpStatus: Type.Optional(count),
    maxRetries: count,
  }),
  schedule_lost: entry('Scheduled work was lost', { description: text }),
  turn_failed: entry('The turn failed', { agent: Type.Optional(agent), detail }),
  usage_limit: entry('A usage limit is near, reached, or being waited out', {
    status: oneOf(['near', 'reached', 'waiting']),
    resetsAt: Type.Optional(time('When it resets')),
    overage: optionalFlag('Extra usage is being charged'),
  }),
}

export type NoticeCode = keyof typeof NOTICES
export type ExitCode = keyof typeof EXIT_CAUSES
export type NoticeValues<Code extends NoticeCode = NoticeCode> = Static<(typeof NOTICES)[Code]>
