// Makes notices. Each one's English is written here, once, from the values that schemas/notices.ts gives it.
import type { ExitCode, NoticeCode, NoticeValues } from '../schemas/notices.ts'
import { utcTime } from './text.ts'
import { usageLimitText } from './display/usage-limit.ts'

type Level = 'info' | 'warning' | 'error'

const LOG_IN =
  'On the machine that runs Holdfast, log in with `claude`, or start Holdfast with a valid ANTHROPIC_API_KEY.'
const TRY_AGAIN = 'Send a message to try again.'
const NO_REASON = 'It gave no reason.'
const AFRESH = 'so it starts afresh and does not remember the messages above.'
/** Output that no server had received has died with the keeper, but its tools may have run. */
const MAY_BE_MISSING = 'The agent may have done more than is shown here, so check its work.'

const MODEL_ADVICE: Record<string, string> = {
  authentication_failed: LOG_IN,
  rate_limit: 'Wait for the limit to reset, or choose another model. Then send a message to go on.',
  billing_error: "Check the account's credit. Then send a message to go on.",
  model_not_found: 'Choose another model.',
  overloaded: TRY_AGAIN,
  server_error: TRY_AGAIN,
  unknown: TRY_AGAIN,
}

const words = (...parts: unknown[]) => parts.filter(Boolean).join(' ')
const lines = (...parts: unknown[]) => parts.filter(Boolean).join('\n')
const unwritable = (error?: string) => error && `The data folder cannot be written to: ${error}`
const stoppedWithIt = (tasks: string[]) => tasks.length > 0 && `This stopped with it: ${tasks.join('; ')}`
const ownWords = ({ detail = '' }) => detail

type Wording<Values> = { level: Level; text: (values: Values) => string }
const at =
  (level: Level) =>
  <Values>(text: (values: Values) => string): Wording<Values> => ({ level, text })
const [info, warning, error] = [at('info'), at('warning'), at('error')]

const WORDING: { [Code in NoticeCode]: Wording<NoticeValues<Code>> } = {
  agent_exited: error(({ agent, exitCode, signal, detail }) => {
    if (!agent) return 'The agent stopped. Send a message to start it again.'
    if (signal || exitCode !== undefined) return lines(`${agent} exited (${signal ?? `code ${exitCode}`}).`, detail)
    return `${agent} exited. Send a message to start it again.\n${detail ?? NO_REASON}`
  }),
  agent_failed: error(({ agent = 'The agent', detail = NO_REASON, stderr, silentSeconds, versions }) => {
    const silent = `It did not answer in ${silentSeconds} s. Check that its command starts an ACP agent, and that it is logged in.`
    const speaks = versions && `It speaks version ${versions.agent} of ACP, and Holdfast speaks ${versions.holdfast}.`
    return lines(`${agent} failed: ${silentSeconds ? silent : (speaks ?? detail)}`, stderr)
  }),
  authentication_failed: error(({ agent, detail = NO_REASON, login }) => {
    const how = login ? `run \`${login}\`` : 'log in to it in a terminal'
    return `${agent} is not logged in (${detail}). On the machine that runs Holdfast, ${how}, then try again.`
  }),
  cwd_missing: error(
    ({ cwd, detail = 'it is not a folder' }) =>
      `The agent cannot work in ${cwd} (${detail}). Restore that folder, or start a session in another.`,
  ),
  folder_not_trusted: error(
    ({ agent, path }) =>
      `${agent} was not started, because it would load ${path}, which can run commands as you. To allow that, start a new session in this folder and trust the folder.`,
  ),
  keeper_died: error(({ signal, exitCode, stderr, writeError }) => {
    const cause = signal ?? (exitCode ? `exit code ${exitCode}` : 'killed, or the machine restarted')
    const died = `The agent's keeper process died (${cause}). ${MAY_BE_MISSING} Send a message to resume.`
    return lines(died, stderr && `Its last output:\n${stderr}`, unwritable(writeError))
  }),
  keeper_stopped: error(({ signal }) => `The agent was stopped by ${signal}. Send a message to resume.`),
  output_too_large: error(
    ({ limitBytes }) =>
      `One piece of the agent's output was over the limit of ${limitBytes / 1024 / 1024} MB, so it was left out and the agent was stopped. Send a message to go on.`,
  ),
  program_missing: error(({ agent, detail, program, bundled, install, option }) => {
    const name = bundled ? 'the one that came with Holdfast' : program
    const cause = detail === undefined ? `there is no program ${name}` : words(name && `${name}:`, detail)
    const how = option === '--agent' ? 'Check its command in' : 'Install it, and give its path to'
    const remedy = install ? `Install it with \`${install}\`.` : `${how} \`holdfast serve ${option}\`.`
    return `${agent} could not be run (${cause}). ${remedy}`
  }),
  start_failed: error(({ detail, writeError }) =>
    lines(`The agent could not be started: ${detail}`, unwritable(writeError)),
  ),

  agent_lost: warning(({ outputMayBeMissing: missing }) =>
    words('The agent stopped while the server was down.', missing && MAY_BE_MISSING, 'Send a message to go on.'),
  ),
  background_lost: error(({ tasks }) => words("The agent's subagents had not finished.", stoppedWithIt(tasks))),
  background_stopped: info(() => 'Stopped before the subagents had reported.'),
  command_refused: error(({ command, by, detail, words: written, attachments = [] }) =>
    lines(
      command === 'send'
        ? `A message from ${by} waited for this machine, and was then refused. ${detail}`
        : `A request from ${by} waited for this machine, and was then refused. ${detail}`,
      written,
      ...attachments,
    ),
  ),
  message_missing: error(
    () => 'Part of a waiting message is missing from the data folder, so it was not sent. Write it again.',
  ),
  message_refused: error(() => 'The agent did not take this message. Send it again.'),
  mode_changed: info(({ label }) => `Mode: ${label}`),
  model_changed: info(({ label }) => `Model: ${label}`),
  prompt_delayed: warning(
    ({ detail }) =>
      `Your message is waiting, because the data folder cannot be written to (${detail}). It goes to the agent as soon as there is room.`,
  ),
  started_afresh: info(({ agent, omitted }) =>
    words(
      `${agent} cannot go on from this point, so it starts afresh. With your next message it is given the conversation so far, as text.`,
      omitted && 'That is too long to give whole, so its earlier part is left out.',
    ),
  ),
  tasks_ended: warning(({ tasks }) => words('The agent had work in the background.', stoppedWithIt(tasks))),

  checkpoint_failed: warning(({ detail }) => `This turn has no checkpoint, so its changes cannot be undone. ${detail}`),
  rewound: info(({ conversation, files, left, uncovered, headMoved }) =>
    words(
      conversation && 'The conversation went back to an earlier point.',
      files !== undefined && `Files restored: ${files}.`,
      left && `Files that could not be restored: ${left}.`,
      uncovered && 'Turns that had no checkpoint keep their changes.',
      headMoved && 'Commits were made or checked out meanwhile, and git is left as it is.',
    ),
  ),

  event_damaged: error(({ lost }) =>
    lost
      ? 'This part of the session was lost when the database was damaged.'
      : 'This part of the session cannot be read, because the database is damaged. Stop the server, then run `holdfast repair` or restore a backup.',
  ),
  event_too_large: warning(({ eventType }) => `A ${eventType} event is too large to show.`),
  forked: info(({ title, notCopied }) =>
    words(
      `This is a fork of “${title}”. The original stays as it is.`,
      notCopied && `Not copied, since no checkpoint holds them: ${notCopied}.`,
    ),
  ),
  lines_skipped: warning(
    ({ count, path }) => `Skipped ${count} ${count === 1 ? 'line' : 'lines'} of ${path} that could not be read.`,
  ),
  opened_in_terminal: warning(
    () => 'This session was opened in a terminal while its agent worked here. The terminal misses the rest.',
  ),

  agent_notice: info(({ title, detail }) => lines(title, detail)),
  attachment_missing: warning(
    ({ name }) =>
      `The attachment ${JSON.stringify(name)} is missing from the data folder, so the agent does not get it.`,
  ),
  base_not_fetched: warning(({ base, detail }) =>
    words(`${base} could not be fetched, so the worktree starts from what this machine has of it.`, detail),
  ),
  files_not_copied: warning(
    ({ files }) =>
      `These were not copied, since they cannot be read or this branch does not ignore them: ${files.join(', ')}`,
  ),
  submodules_missing: warning(({ paths, detail = 'They are fetched only for a trusted folder.' }) =>
    words(`These submodules are not checked out: ${paths.join(', ')}.`, detail),
  ),
  setup_failed: warning(({ exitCode, signal }) =>
    exitCode || signal ? `The set-up failed (${signal ?? `exit code ${exitCode}`}).` : 'The set-up was cut off.',
  ),
  setup_skipped: warning(({ command }) => `The set-up was not run, since this folder is not trusted: ${command}`),
  background_task: info(({ status, description }) => `Background task ${status}: ${description}`),
  cleared: info(() => 'The context was cleared: Claude no longer remembers the messages above.'),
  command_output: info(ownWords),
  compacted: info(
    ({ summarized }) => `The context was compacted${summarized ? ': Claude goes on from a summary of the above' : ''}.`,
  ),
  compaction_failed: warning(({ detail = '' }) => `The context was not compacted. ${detail}`),
  demo_error: error(() => 'A scripted error. Send a message to go on.'),
  git_action: info(({ action, by, branch, base, commit = '', subject = '', url, queued }) => {
    const done = {
      commit: `committed ${commit.slice(0, 7)}: ${subject}`,
      push: `pushed ${branch}.`,
      update: `updated ${branch} from ${base}.`,
      merge: `${queued ? 'queued the merge of' : 'merged'} ${branch} into ${base}.`,
      pull_request: words(`opened a pull request for ${branch}.`, url),
    }
    return `${by} ${done[action]}`
  }),
  git_action_failed: warning(({ action, by, detail }) =>
    words(`The ${action.replace('_', ' ')} that ${by} asked for was not done.`, detail),
  ),
  informational: info(ownWords),
  max_tokens: warning(({ agent }) => `${agent} reached its limit of tokens. Send a message to go on.`),
  max_turn_requests: warning(
    ({ agent }) => `${agent} reached its limit of steps for one turn. Send a message to go on.`,
  ),
  mcp_failed: warning(({ server, status, detail }) => {
    const failed = detail ? `It failed to start: ${detail}` : 'It failed to start.'
    const cause = status === 'failed' ? failed : "Log in to it with /mcp in `claude`, on the server's machine."
    return `Claude does not have the tools of the MCP server "${server}". ${cause}`
  }),
  model_error: error(({ error, detail }) => words(/[.!?]$/.test(detail) ? detail : `${detail}.`, MODEL_ADVICE[error])),
  model_refusal_fallback: warning(ownWords),
  model_refusal_no_fallback: warning(ownWords),
  not_answered: warning(({ agent, detail, url }) =>
    lines(`${agent} asked this while it started, when no answer could reach it:`, detail, url),
  ),
  not_configured: error(({ agent, setting, reason, detail = NO_REASON }) => {
    if (reason === 'bypass_forbidden') {
      return `${agent} does not allow everything when it runs as root, or when its settings forbid that. It asks first.`
    }
    const cause = reason ? 'it can only start to allow everything while it is idle.' : detail
    return `${agent} did not change ${setting === 'folder_rules' ? "this folder's rules" : `the ${setting}`}: ${cause}`
  }),
  refusal: warning(({ agent }) => `${agent} refused to go on with this message.`),
  resume_failed: warning(
    ({ agent, agentSessionId, detail = NO_REASON }) =>
      `${agent} could not resume its conversation ${agentSessionId}, ${AFRESH} ${detail}`,
  ),
  resume_unsupported: warning(
    ({ agent, action }) => `${agent} cannot ${action === 'fork' ? 'copy' : 'resume'} a conversation, ${AFRESH}`,
  ),
  retrying: warning(({ error, httpStatus, maxRetries }) => {
    const cause = httpStatus
      ? `The model's API answered ${httpStatus} (${error.replaceAll('_', ' ')}).`
      : "The connection to the model's API failed."
    return words(
      cause,
      `Retrying (at most ${maxRetries}×); Stop gives up.`,
      error === 'authentication_failed' && LOG_IN,
    )
  }),
  schedule_lost: warning(
    ({ description }) =>
      `Scheduled work was lost when Claude Code stopped. Ask for it again if you need it. ${description}`,
  ),
  turn_failed: error(({ agent, detail = NO_REASON }) => `${agent ? `${agent} failed:` : 'The turn failed.'} ${detail}`),
  usage_limit: warning((values) => usageLimitText(values, utcTime)),
}

/** Values that are undefined are left out, so that the event is the same before and after it is stored. */
function worded<Code extends NoticeCode>(code: Code, given: NoticeValues<Code>) {
  const values = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
  return { code, text: WORDING[code].text(given), values }
}

/** Each code has a usual level. A few, such as an agent's own notices, can be given another. */
export function notice<Code extends NoticeCode>(code: Code, values: NoticeValues<Code>, level?: Level) {
  return { type: 'notice' as const, level: level ?? WORDING[code].level, ...worded(code, values) }
}

/** A notice under an agent's own code, which the table cannot list. `values.as` names the entry that describes it. */
export const noticeAs = <Code extends NoticeCode>(ownCode: string, as: Code, values: NoticeValues<Code>) => ({
  ...notice(as, values),
  code: ownCode,
  values: { ...values, as },
})

/** The event that says why an agent is gone. */
export function exited<Code extends ExitCode>(code: Code, values: NoticeValues<Code>) {
  return { type: 'exited' as const, ...worded(code, values) }
}
