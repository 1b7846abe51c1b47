// Makes notices. Each one's English is written here, once, from the values that schemas/notices.ts gives it.
import type { ExitCode, NoticeCode, NoticeValues } from '../schemas/notices.ts'
import { sentences } from './display/format.ts'
import { msg, t, translate } from './i18n/index.ts'
import { serverText } from './i18n/server-words.ts'
import { utcTime } from './text.ts'
import { usageLimitText } from './display/usage-limit.ts'

type Level = 'info' | 'warning' | 'error'

const logIn = () =>
  t('On the machine that runs Holdfast, log in with `claude`, or start Holdfast with a valid ANTHROPIC_API_KEY.')
const goOn = () => t('Send a message to go on.')
const noReason = () => t('It gave no reason.')
/** Output that no server had received has died with the keeper, but its tools may have run. */
const mayBeMissing = () => t('The agent may have done more than is shown here, so check its work.')

function modelAdvice(error: string) {
  if (error === 'authentication_failed') return logIn()
  if (error === 'rate_limit')
    return t('Wait for the limit to reset, or choose another model. Then send a message to go on.')
  if (error === 'billing_error') return t("Check the account's credit. Then send a message to go on.")
  if (error === 'model_not_found') return t('Choose another model.')
  return ['overloaded', 'server_error', 'unknown'].includes(error) && t('Send a message to try again.')
}

const lines = (...parts: unknown[]) => parts.filter(Boolean).join('\n')
const unwritable = (error?: string) => error && t('The data folder cannot be written to: {error}', { error })
const stoppedWithIt = (tasks: string[]) =>
  tasks.length > 0 && t('This stopped with it: {tasks}', { tasks: tasks.join('; ') })
const ownWords = ({ detail = '' }) => detail

type Wording<Values> = { level: Level; text: (values: Values) => string }
const at =
  (level: Level) =>
  <Values>(text: (values: Values) => string): Wording<Values> => ({ level, text })
const [info, warning, error] = [at('info'), at('warning'), at('error')]

const WORDING: { [Code in NoticeCode]: Wording<NoticeValues<Code>> } = {
  agent_exited: error(({ agent, exitCode, signal, detail }) => {
    if (!agent) return t('The agent stopped. Send a message to start it again.')
    if (signal || exitCode !== undefined)
      return lines(
        t('{agent} exited ({cause}).', { agent, cause: signal ?? t('code {exitCode}', { exitCode }) }),
        detail,
      )
    return lines(t('{agent} exited. Send a message to start it again.', { agent }), detail ?? noReason())
  }),
  agent_failed: error(({ agent = t('The agent'), detail = noReason(), stderr, silentSeconds, versions }) => {
    const silent = t(
      'It did not answer in {silentSeconds} s. Check that its command starts an ACP agent, and that it is logged in.',
      { silentSeconds },
    )
    const speaks =
      versions &&
      t('It speaks version {theirs} of ACP, and Holdfast speaks {ours}.', {
        theirs: versions.agent,
        ours: versions.holdfast,
      })
    return lines(t('{agent} failed: {detail}', { agent, detail: silentSeconds ? silent : (speaks ?? detail) }), stderr)
  }),
  authentication_failed: error(({ agent, detail = noReason(), login }) => {
    return login
      ? t('{agent} is not logged in ({detail}). On the machine that runs Holdfast, run `{login}`, then try again.', {
          agent,
          detail,
          login,
        })
      : t(
          '{agent} is not logged in ({detail}). On the machine that runs Holdfast, log in to it in a terminal, then try again.',
          { agent, detail },
        )
  }),
  cwd_missing: error(({ cwd, detail = t('it is not a folder') }) =>
    t('The agent cannot work in {cwd} ({detail}). Restore that folder, or start a session in another.', {
      cwd,
      detail,
    }),
  ),
  folder_not_trusted: error(({ agent, path }) =>
    t(
      '{agent} was not started, because it would load {path}, which can run commands as you. To allow that, start a new session in this folder and trust the folder.',
      { agent, path },
    ),
  ),
  keeper_died: error(({ signal, exitCode, stderr, writeError }) => {
    const cause = signal ?? (exitCode ? t('exit code {exitCode}', { exitCode }) : t('killed, or the machine restarted'))
    const died = sentences(
      t("The agent's keeper process died ({cause}).", { cause }),
      mayBeMissing(),
      t('Send a message to resume.'),
    )
    return lines(died, stderr && t('Its last output:'), stderr, unwritable(writeError))
  }),
  keeper_stopped: error(({ signal }) => t('The agent was stopped by {signal}. Send a message to resume.', { signal })),
  output_too_large: error(({ limitBytes }) =>
    t(
      "One piece of the agent's output was over the limit of {megabytes} MB, so it was left out and the agent was stopped. Send a message to go on.",
      { megabytes: limitBytes / 1024 / 1024 },
    ),
  ),
  program_missing: error(({ agent, detail, program, bundled, install, option }) => {
    const name = bundled ? t('the one that came with Holdfast') : program
    const cause =
      detail === undefined ? t('there is no program {name}', { name }) : sentences(name && `${name}:`, detail)
    const byOption =
      option === '--agent'
        ? t('Check its command in `holdfast serve {option}`.', { option })
        : t('Install it, and give its path to `holdfast serve {option}`.', { option })
    return sentences(
      t('{agent} could not be run ({cause}).', { agent, cause }),
      install ? t('Install it with `{install}`.', { install }) : byOption,
    )
  }),
  start_failed: error(({ detail, writeError }) =>
    lines(t('The agent could not be started: {detail}', { detail }), unwritable(writeError)),
  ),

  agent_lost: warning(({ outputMayBeMissing: missing }) =>
    sentences(t('The agent stopped while the server was down.'), missing && mayBeMissing(), goOn()),
  ),
  background_lost: error(({ tasks }) => sentences(t("The agent's subagents had not finished."), stoppedWithIt(tasks))),
  background_stopped: info(() => t('Stopped before the subagents had reported.')),
  command_refused: error(({ command, detail, words: written, attachments = [] }) =>
    lines(
      command === 'send'
        ? t('A message waited for this machine, and was then refused. {detail}', { detail })
        : t('A request waited for this machine, and was then refused. {detail}', { detail }),
      written,
      ...attachments,
    ),
  ),
  effort_changed: info(({ label }) => t('Effort: {label}', { label: serverText(label, 'choice') })),
  message_missing: error(() =>
    t('Part of a waiting message is missing from the data folder, so it was not sent. Write it again.'),
  ),
  message_refused: error(() => t('The agent did not take this message. Send it again.')),
  mode_changed: info(({ label }) => t('Mode: {label}', { label: serverText(label, 'choice') })),
  model_changed: info(({ label }) => t('Model: {label}', { label: serverText(label, 'choice') })),
  prompt_delayed: warning(({ detail }) =>
    t(
      'Your message is waiting, because the data folder cannot be written to ({detail}). It goes to the agent as soon as there is room.',
      { detail },
    ),
  ),
  started_afresh: info(({ agent, omitted }) =>
    sentences(
      t(
        '{agent} cannot go on from this point, so it starts afresh. With your next message it is given the conversation so far, as text.',
        { agent },
      ),
      omitted && t('That is too long to give whole, so its earlier part is left out.'),
    ),
  ),
  tasks_ended: warning(({ tasks }) => sentences(t('The agent had work in the background.'), stoppedWithIt(tasks))),

  checkpoint_failed: warning(({ detail }) =>
    t('This turn has no checkpoint, so its changes cannot be undone. {detail}', { detail }),
  ),
  rewound: info(({ conversation, files, left, uncovered, headMoved }) =>
    sentences(
      conversation && t('The conversation went back to an earlier point.'),
      files !== undefined && t('Files restored: {files}.', { files }),
      left && t('Files that could not be restored: {left}.', { left }),
      uncovered && t('Turns that had no checkpoint keep their changes.'),
      headMoved && t('Commits were made or checked out meanwhile, and git is left as it is.'),
    ),
  ),

  event_damaged: error(({ lost }) =>
    lost
      ? t('This part of the session was lost when the database was damaged.')
      : t(
          'This part of the session cannot be read, because the database is damaged. Stop the server, then run `holdfast repair` or restore a backup.',
        ),
  ),
  event_too_large: warning(({ eventType }) => t('A {eventType} event is too large to show.', { eventType })),
  forked: info(({ title, notCopied }) =>
    sentences(
      t('This is a fork of “{title}”. The original stays as it is.', { title }),
      notCopied && t('Not copied, since no checkpoint holds them: {notCopied}.', { notCopied }),
    ),
  ),
  lines_skipped: warning(({ count, path }) =>
    t('Skipped {count} {count, plural, one {line} other {lines}} of {path} that could not be read.', { count, path }),
  ),
  opened_in_terminal: warning(() =>
    t('This session was opened in a terminal while its agent worked here. The terminal misses the rest.'),
  ),

  agent_notice: info(({ title, detail }) => lines(title, detail)),
  attachment_missing: warning(({ name }) =>
    t('The attachment {name} is missing from the data folder, so the agent does not get it.', {
      name: JSON.stringify(name),
    }),
  ),
  base_not_fetched: warning(({ base, detail }) =>
    sentences(
      t('{base} could not be fetched, so the worktree starts from what this machine has of it.', { base }),
      detail,
    ),
  ),
  files_not_copied: warning(({ files }) =>
    t('These were not copied, since they cannot be read or this branch does not ignore them: {paths}', {
      paths: files.join(', '),
    }),
  ),
  submodules_missing: warning(({ paths, detail = t('They are fetched only for a trusted folder.') }) =>
    sentences(t('These submodules are not checked out: {paths}.', { paths: paths.join(', ') }), detail),
  ),
  setup_failed: warning(({ exitCode, signal }) =>
    exitCode || signal
      ? t('The set-up failed ({cause}).', { cause: signal ?? t('exit code {exitCode}', { exitCode }) })
      : t('The set-up was cut off.'),
  ),
  setup_skipped: warning(({ command }) =>
    t('The set-up was not run, since this folder is not trusted: {command}', { command }),
  ),
  background_task: info(({ status, description }) =>
    t(
      'Background task {status, select, completed {completed} failed {failed} stopped {stopped} other {{status}}}: {description}',
      { status, description },
    ),
  ),
  cleared: info(() => t('The context was cleared: Claude no longer remembers the messages above.')),
  command_output: info(ownWords),
  compacted: info(({ summarized }) =>
    summarized
      ? t('The context was compacted: Claude goes on from a summary of the above.')
      : t('The context was compacted.'),
  ),
  compaction_failed: warning(({ detail = '' }) => t('The context was not compacted. {detail}', { detail })),
  demo_error: error(() => t('A scripted error. Send a message to go on.')),
  git_action: info(({ action, by, branch, base, commit = '', subject = '', url, queued }) => {
    const done = {
      commit: t('{by} committed {commit}: {subject}', { by, commit: commit.slice(0, 7), subject }),
      push: t('{by} pushed {branch}.', { by, branch }),
      update: t('{by} updated {branch} from {base}.', { by, branch, base }),
      merge: queued
        ? t('{by} queued the merge of {branch} into {base}.', { by, branch, base })
        : t('{by} merged {branch} into {base}.', { by, branch, base }),
      pull_request: sentences(t('{by} opened a pull request for {branch}.', { by, branch }), url),
    }
    return done[action]
  }),
  git_action_failed: warning(({ action, by, detail }) =>
    sentences(
      t(
        'The {action, select, commit {commit} push {push} update {update} merge {merge} other {pull request}} that {by} asked for was not done.',
        { action, by },
      ),
      detail,
    ),
  ),
  informational: info(ownWords),
  max_tokens: warning(({ agent }) => t('{agent} reached its limit of tokens. Send a message to go on.', { agent })),
  max_turn_requests: warning(({ agent }) =>
    t('{agent} reached its limit of steps for one turn. Send a message to go on.', { agent }),
  ),
  mcp_failed: warning(({ server, status, detail }) => {
    const failed = detail ? t('It failed to start: {detail}', { detail }) : t('It failed to start.')
    const cause = status === 'failed' ? failed : t("Log in to it with /mcp in `claude`, on the server's machine.")
    return sentences(t('Claude does not have the tools of the MCP server "{server}".', { server }), cause)
  }),
  model_error: error(({ error, detail }) =>
    sentences(/[.!?]$/.test(detail) ? detail : `${detail}.`, modelAdvice(error)),
  ),
  model_refusal_fallback: warning(ownWords),
  model_refusal_no_fallback: warning(ownWords),
  not_answered: warning(({ agent, detail, url }) =>
    lines(t('{agent} asked this while it started, when no answer could reach it:', { agent }), detail, url),
  ),
  not_configured: error(({ agent, setting, reason, detail = noReason() }) => {
    if (reason === 'bypass_forbidden') {
      return t(
        '{agent} does not allow everything when it runs as root, or when its settings forbid that. It asks first.',
        { agent },
      )
    }
    const cause = reason ? t('it can only start to allow everything while it is idle.') : detail
    return t(
      "{agent} did not change {setting, select, mode {the mode} model {the model} effort {the effort} other {this folder's rules}}: {cause}",
      { agent, setting, cause },
    )
  }),
  refusal: warning(({ agent }) => t('{agent} refused to go on with this message.', { agent })),
  resume_failed: warning(({ agent, agentSessionId, detail = noReason() }) =>
    sentences(
      t(
        '{agent} could not resume its conversation {agentSessionId}, so it starts afresh and does not remember the messages above.',
        { agent, agentSessionId },
      ),
      detail,
    ),
  ),
  resume_unsupported: warning(({ agent, action }) =>
    action === 'fork'
      ? t('{agent} cannot copy a conversation, so it starts afresh and does not remember the messages above.', {
          agent,
        })
      : t('{agent} cannot resume a conversation, so it starts afresh and does not remember the messages above.', {
          agent,
        }),
  ),
  retrying: warning(({ error, httpStatus, maxRetries }) => {
    const cause = httpStatus
      ? t("The model's API answered {httpStatus} ({error}).", { httpStatus, error: error.replaceAll('_', ' ') })
      : t("The connection to the model's API failed.")
    return sentences(
      cause,
      t('Retrying (at most {maxRetries}×); Stop gives up.', { maxRetries }),
      error === 'authentication_failed' && logIn(),
    )
  }),
  schedule_lost: warning(({ description }) =>
    t('Scheduled work was lost when Claude Code stopped. Ask for it again if you need it. {description}', {
      description,
    }),
  ),
  turn_failed: error(({ agent, detail = noReason() }) =>
    agent ? t('{agent} failed: {detail}', { agent, detail }) : sentences(t('The turn failed.'), detail),
  ),
  usage_limit: warning((values) => usageLimitText(values, utcTime)),
}

/** What a shared link's viewer reads in place of a device's name. */
export const OWNER = msg('Owner')

/** A notice in the language in use. Nothing if this version does not know its code, or it has no values. */
export function reworded({ code = '', values }: { code?: string; values?: object }) {
  if (!values) return undefined
  const {
    as = code,
    by,
    detail,
    error: cause,
  } = values as { as?: string; by?: string; detail?: string; error?: string }
  if (!Object.hasOwn(WORDING, as)) return undefined
  const { text } = WORDING[as as NoticeCode] as Wording<object>
  return text({ ...values, by: by === OWNER ? translate(by) : by, detail: detail && serverText(detail, cause) })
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
