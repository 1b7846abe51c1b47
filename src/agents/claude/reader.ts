import type { SDKAssistantMessage, SDKMessage, SDKResultMessage } from '@anthropic-ai/claude-agent-sdk/core'
import { notice, noticeAs } from '../../../lib/notices.ts'
import type { Controls, UsageLimit } from '../../../schemas/controls.ts'
import type { AgentHost } from '../adapter.ts'
import { Background } from './background.ts'
import { commandsOf, CONTROLS } from './controls.ts'
import { Drafts } from './drafts.ts'
import { limitOf, Meter } from './meter.ts'
import type { SavedState } from './saved-state.ts'
import { Schedules } from './schedules.ts'
import { marksStop, Translator, type Row } from './translate.ts'
import { Turns, type CommandLifecycle } from './turns.ts'

type SystemMessage = Extract<SDKMessage, { type: 'system' }>
type LocalCommand = { command: string; args: string }
type AssistantMessage = SDKAssistantMessage & { local_command_run?: LocalCommand }

/** Whether the message shows the main conversation at work. */
function isWork(message: SDKMessage | CommandLifecycle) {
  if (message.type === 'system')
    return message.subtype === 'api_retry' || (message.subtype === 'status' && !!message.status)
  return ['stream_event', 'assistant', 'user'].includes(message.type) && !(message as Row).parent_tool_use_id
}

function retrying({ error, error_status, max_retries, usage_limit }: Extract<SystemMessage, { subtype: 'api_retry' }>) {
  return usage_limit
    ? notice('usage_limit', { status: 'waiting', resetsAt: Math.round(usage_limit.resets_at * 1000) })
    : notice('retrying', { error, httpStatus: error_status ?? undefined, maxRetries: max_retries })
}

/** Follows a live Claude Code: its transcript through the translator, and its state here. */
export class Reader {
  readonly translator = new Translator()
  readonly meter = new Meter()
  readonly turns: Turns
  readonly background: Background
  controls: Controls = CONTROLS
  readonly #emit: AgentHost['emit']
  readonly #drafts: Drafts
  readonly #saved: SavedState
  mode = 'default'
  #sessionId?: string
  /** Claude Code has announced a turn. It also does so for a report that it only files, or a prompt that is refused. */
  #announced = false
  #limitStatus = 'allowed'
  #errorShown = false
  /** The turn had an interruption marker, which is how an older Claude Code says that it was stopped. */
  #stopped = false

  constructor(emit: AgentHost['emit'], saved: SavedState, cwd: string) {
    this.#saved = saved
    this.background = new Background(emit, new Schedules(saved, cwd))
    this.#emit = emit
    this.turns = new Turns(emit)
    this.#drafts = new Drafts(emit)
  }

  get idle() {
    return this.turns.idle && this.background.tasks.length === 0 && !this.background.continuing
  }

  read(message: SDKMessage | CommandLifecycle) {
    if (this.#announced && isWork(message)) this.#begin()
    switch (message.type) {
      case 'command_lifecycle':
        if (message.state === 'started') this.background.firing = !!message.wakeup_source
        return this.turns.follow(message)
      case 'stream_event':
        return message.parent_tool_use_id ? undefined : this.#drafts.stream(message)
      case 'assistant':
        return this.#assistant(message)
      case 'user':
        this.#stopped ||= !message.parent_tool_use_id && marksStop(message as Row)
        return this.#log(message)
      case 'system':
        return this.#system(message)
      case 'result':
        return this.#result(message)
      case 'conversation_reset':
        this.meter.contextTokens = this.meter.spent = 0
        return this.#emit({ ...notice('cleared', {}), key: message.uuid })
      case 'rate_limit_event':
        return this.#limit(limitOf(message.rate_limit_info))
    }
  }

  #limit(limit: UsageLimit | undefined) {
    if (!limit) return
    const { status, resetsAt, overage } = limit
    this.#emit({ type: 'usage', limit })
    if (status !== 'allowed' && status !== this.#limitStatus)
      this.#emit(notice('usage_limit', { status, resetsAt, overage }))
    this.#limitStatus = status
  }

  #begin() {
    this.#announced = false
    // Where a steer joins a turn cannot be known without reports, so it waits for the turn's end instead.
    if (this.turns.unreported && this.controls.steer) this.#offer({ steer: false })
    this.turns.begin()
  }

  #offer(change: Partial<Controls>) {
    this.controls = { ...this.controls, ...change }
    this.#emit({ type: 'controls', controls: this.controls })
  }

  #adopt(mode = this.mode) {
    if (mode !== this.mode) this.#emit({ type: 'configured', mode })
    this.mode = mode
  }

  #log(message: SDKMessage) {
    const row = message as Row
    this.#drafts.finish(row.uuid, this.translator.translate(row))
  }

  #assistant(message: AssistantMessage) {
    this.#drafts.retract(message.supersedes)
    this.meter.count(message)
    this.#errorShown ||= Boolean(message.error && !message.parent_tool_use_id)
    const [block] = message.message.content
    const run = message.local_command_run
    if (run && block?.type === 'text') this.#keepSetting(run, block.text)
    this.#log(message)
  }

  /** What these commands set would last only as long as the process. Their output says whether they worked. */
  #keepSetting({ command, args }: LocalCommand, output: string) {
    if (command === 'model' && output.startsWith('Set model to ')) this.#emit({ type: 'configured', model: args })
    if (command === 'config' && /^Set Model to /m.test(output)) {
      this.#emit({ type: 'configured', model: /\bmodel=(\S+)/.exec(args)?.[1] })
    }
    if (command !== 'effort') return
    const effort = /^(?:Set effort level to|Effort level set to) (low|medium|high|xhigh|max|auto)\b/.exec(output)?.[1]
    if (effort) this.#emit({ type: 'configured', effort })
    const ultracode = /^Ultracode (on|off)\b/.exec(output)?.[1]
    if (ultracode) this.#saved.save({ ultracode: ultracode === 'on' })
  }

  #system(message: SystemMessage) {
    switch (message.subtype) {
      case 'init':
        this.#announced = true
        this.#adopt(message.permissionMode)
        this.meter.model = message.model
        if (message.session_id !== this.#sessionId) {
          this.#sessionId = message.session_id
          this.#emit({ type: 'identified', agentSessionId: message.session_id })
        }
        return
      case 'status':
        return this.#adopt(message.permissionMode)
      case 'session_state_changed':
        // A turn ends at its result, because a background subagent holds off `idle`. This ends one that had no result.
        if (message.state !== 'idle') return
        this.background.idle()
        return this.turns.end('interrupted')
      case 'commands_changed':
        return this.#offer({ commands: commandsOf(message.commands) })
      case 'api_retry':
        if (message.attempt === 1) this.#emit(retrying(message))
        return
      case 'background_tasks_changed':
        return this.background.changed(message, !this.turns.idle)
      case 'task_notification':
        return this.background.ended(message)
      case 'compact_boundary':
        this.meter.contextTokens = message.compact_metadata.post_tokens
        break
      case 'model_refusal_fallback':
        this.#drafts.retract(message.retracted_message_uuids)
    }
    this.#log(message)
  }

  #result(result: SDKResultMessage) {
    if (this.#announced && (result.is_error || (this.turns.unreported && !result.origin))) this.#begin()
    this.#announced = false
    const stopped = result.terminal_reason?.startsWith('aborted') ?? this.#stopped
    const reason = stopped ? 'interrupted' : result.is_error ? 'error' : 'done'
    if (reason === 'error' && !this.#errorShown) {
      const detail = result.subtype === 'success' ? result.result : result.errors.join('\n')
      this.#emit(noticeAs(result.terminal_reason ?? result.subtype, 'turn_failed', { detail }))
    }
    this.#errorShown = this.#stopped = false
    this.#drafts.endTurn()
    this.#emit({ type: 'usage', ...this.meter.report(result) })
    this.background.turnEnded(result)
    this.turns.end(reason)
  }
}
