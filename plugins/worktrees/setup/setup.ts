// A worktree's set-up as its session shows it: a shell call with live output, and a card if it fails.
import type { FastifyInstance } from 'fastify'
import { randomBytes } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import type { Command } from '../../../schemas/commands.ts'
import type { ApprovalOption } from '../../../schemas/events.ts'
import { SETUP_PREFIX } from '../../../lib/display/requests.ts'
import { notice } from '../../../lib/notices.ts'
import { isSessionGone, Refusal } from '../../../lib/refusal.ts'
import type { SessionEdit, SessionHandle, SessionView } from '../../session-lifecycle/index.ts'
import type { Worktrees } from '../worktrees.ts'
import { followRun, type Report } from './run.ts'

const RETRY_MS = 500
const FENCE = '~~~~~~~~'
const OPTIONS: ApprovalOption[] = [
  { id: 'retry', label: 'Retry', effect: 'allow_once' },
  { id: 'skip', label: 'Go on anyway', effect: 'deny' },
  { id: 'fix', label: 'Ask the agent to fix it', effect: 'deny' },
]

/** Kept with the session, from the moment that its worktree's notices are logged. */
interface SetupState {
  command?: string
  /** The newest run: 16 hex digits. */
  run?: string
  running?: boolean
  /** The end of the output of a run that did not succeed, until the agent has been told. */
  failure?: string
  /** The user has handed the failure to the agent. */
  fix?: boolean
}

const stateOf = ({ extensions }: SessionView) => extensions?.setup as SetupState | undefined
const update = (edit: SessionEdit, fields: SetupState) =>
  edit.setExtensionState('setup', { ...stateOf(edit.view), ...fields })

const inputOf = (command?: string) => ({ command, description: 'Set up the worktree' })
const lastLines = (text: string, count: number) =>
  text
    .split('\n')
    .slice(-count)
    .join('\n')
    .slice(-count * 200)
    .toWellFormed()

/** As a terminal would leave it: without colours, and with only the last state of a progress line. */
function textOf({ output, cut }: Report) {
  const lines = stripVTControlCharacters(output).split('\n')
  const text = lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n')
  return `${cut ? '[Earlier output is left out.]\n' : ''}${text.trimEnd().toWellFormed()}`
}

function briefingFor({ command, failure, fix }: SetupState) {
  const what = `This worktree's set-up command did not succeed, so dependencies may be missing: ${command}`
  return fix ? `${what}\nThe user asks you to put that right first. The end of its output:\n\n${failure}` : what
}

/** It lives as long as a session with a worktree is loaded. */
export class Setup {
  readonly #app: FastifyInstance
  readonly #worktrees: Worktrees
  readonly #live: SessionHandle
  readonly #changes = new EventEmitter()
  readonly #unloaded = new AbortController()
  #following: { run: string; stop: AbortController; done: Promise<void> } | undefined

  constructor(app: FastifyInstance, worktrees: Worktrees, live: SessionHandle) {
    this.#app = app
    this.#worktrees = worktrees
    this.#live = live
    this.changed()
    this.begin()
  }

  /** Starts the first run, if it is due. A fork's waits until its conversation is copied. */
  begin() {
    if (this.#live.session.importing === undefined) this.#begin(false).catch(this.#report)
  }

  /** Follows the run that the session's state asks for. */
  changed() {
    this.#changes.emit('changed')
    const { run, running, command = '' } = stateOf(this.#live.view) ?? {}
    if (!run || !running || this.#following?.run === run) return
    const stop = new AbortController()
    const done = this.#follow(run, command, stop.signal).catch(this.#report).finally(this.#live.hold())
    this.#following = { run, stop, done }
  }

  async beforePrompt(signal: AbortSignal) {
    try {
      await this.#begin(true)
      while (this.isBusy()) await once(this.#changes, 'changed', { signal })
    } finally {
      // A server that only closes leaves the message held, and the command running.
      if (signal.aborted && !(this.#app.lifecycle.closing && this.#live.view.promptHeld)) this.#following?.stop.abort()
    }
    const state = stateOf(this.#live.view)
    if (state?.failure === undefined) return undefined
    return (edit: SessionEdit) => {
      edit.brief([edit.view.briefing, briefingFor(state)].filter(Boolean).join('\n\n'))
      update(edit, { failure: undefined, fix: undefined })
    }
  }

  async accepted(edit: SessionEdit, command: Command, by: string) {
    // A Stop that ends a turn arrives in `beforePrompt`.
    if (command.type === 'interrupt' && !edit.view.promptHeld) this.#following?.stop.abort()
    const state = stateOf(edit.view)
    if (command.type !== 'answer' || command.approvalId !== SETUP_PREFIX + state?.run) return
    if (command.optionId === 'retry') await this.#start(edit, state?.command ?? '')
    if (command.optionId !== 'fix') return
    update(edit, { fix: true })
    if (edit.view.promptHeld) return
    const message = { type: 'send', id: `${command.approvalId}:fix`, text: 'Fix the set-up of this worktree.' } as const
    this.#app.lifecycle.command(edit.session.id, message, by).catch(this.#report)
  }

  /** Leaves the command running for the next server. A Stop or a deletion that is under way is seen through. */
  async unload() {
    this.#unloaded.abort()
    await this.#following?.done
  }

  /** Ends the command without a word in the transcript. */
  kill() {
    this.#following?.stop.abort()
  }

  readonly #report = (error: unknown) => {
    if (!isSessionGone(error) && !this.#unloaded.signal.aborted) this.#app.log.error(error)
  }

  #recordOf(run: string) {
    return join(this.#app.storage.agentFolder(this.#live.session.id), 'setup', `${run}.json`)
  }

  isBusy() {
    const { running, failure } = stateOf(this.#live.view) ?? {}
    // No agent has been told of the failure yet, so an open card is this one's.
    return running || (failure !== undefined && this.#live.state.work.approvals.length > 0)
  }

  /** Logs what was noticed while the worktree was made, and starts the first run. Both come after a first message. */
  async #begin(hasMessage: boolean) {
    if (stateOf(this.#live.view)) return
    const { arrival } = (await this.#worktrees.recordOf(this.#live.session)) ?? {}
    if (!arrival && this.#live.session.head === 1) this.#ready()
    if (arrival?.session !== this.#live.session.id || (arrival.hasMessage && !hasMessage)) return
    await this.#store(async (edit) => {
      if (stateOf(edit.view)) return
      update(edit, {})
      for (const each of arrival.notices) edit.log(each)
      if (arrival.setup) await this.#start(edit, arrival.setup)
    })
  }

  async #start(edit: SessionEdit, command: string) {
    if (!(await this.#app.lifecycle.preferences.trusts(edit.session)))
      return void edit.log(notice('setup_skipped', { command }))
    const run = randomBytes(8).toString('hex')
    update(edit, { command, run, running: true, failure: undefined })
    edit.log({ type: 'tool_call', id: SETUP_PREFIX + run, name: 'Bash', input: inputOf(command) })
  }

  async #follow(run: string, command: string, stop: AbortSignal) {
    const id = SETUP_PREFIX + run
    const draft = { type: 'text_delta', id: `${id}:output`, kind: 'assistant_text', parent: id, reset: true } as const
    const onOutput = (report: Report) => {
      const text = `${FENCE}\n${lastLines(textOf(report), 12).replaceAll(FENCE, '~~~')}\n${FENCE}`
      return this.#live.change((edit) => edit.stream({ ...draft, text })).catch(this.#report)
    }
    const worktree = await this.#worktrees.recordOf(this.#live.session)
    const place = {
      record: this.#recordOf(run),
      cwd: worktree?.path ?? this.#live.session.cwd,
      env: this.#worktrees.env,
    }
    const leave = this.#unloaded.signal
    const report = await followRun({ ...place, command, stop, leave, onOutput }).catch((error: Error): Report => {
      leave.throwIfAborted()
      return { output: error.message }
    })
    if (worktree && report.period) await this.#worktrees.addPrepared(worktree, report.period).catch(this.#report)

    const output = textOf(report)
    const failed = report.ending?.exitCode !== 0
    if (!failed) this.#ready()
    await this.#store((edit) => {
      edit.urgent = stop.aborted
      edit.dropDraft(draft.id)
      edit.log({ type: 'tool_result', id, name: 'Bash', output, isError: failed || undefined })
      update(edit, { running: false, failure: failed ? lastLines(output, 40) : undefined })
      if (!failed || stop.aborted) return
      edit.log(notice('setup_failed', report.ending ?? {}))
      const reason = lastLines(output, 6) || undefined
      edit.ask({
        type: 'approval_request',
        id,
        kind: 'tool',
        name: 'Bash',
        input: inputOf(command),
        reason,
        options: OPTIONS,
      })
    })
  }

  /** The session's changes count from here. With a message waiting, its own checkpoint sees to that. */
  #ready() {
    if (!this.#live.view.promptHeld) this.#app.checkpoints.begin(this.#live.session).catch(this.#report)
  }

  /** Waits out a full disk, since the message must not go ahead without this. */
  async #store(rule: (edit: SessionEdit) => unknown) {
    for (; ; await sleep(RETRY_MS, undefined, { signal: this.#unloaded.signal })) {
      try {
        return await this.#live.change(rule)
      } catch (error) {
        if (isSessionGone(error) || !(error instanceof Refusal)) throw error
      }
    }
  }
}
