import type { SDKAssistantMessage, SDKMessage, SDKResultMessage } from '@anthropic-ai/claude-agent-sdk/core'
import type { Controls } from '../../../schemas/controls.ts'
import type { AgentHost } from '../adapter.ts'
import { commandsOf, CONTROLS } from './controls.ts'
import { Drafts } from './drafts.ts'
import { Meter } from './meter.ts'
import { notice, retrying, usageLimit } from './notices.ts'
import { marksStop, Translator, type Row } from './translate.ts'
import { Turns, type CommandLifecycle } from './turns.ts'

type SystemMessage = Extract<SDKMessage, { type: 'system' }>
type AssistantMessage = SDKAssistantMessage & { local_command_run?: { command: string; args: string } }

/** Follows a live Claude Code: its transcript through the translator, and its state here. */
export class Reader {
  readonly translator = new Translator()
  readonly meter = new Meter()
  readonly turns: Turns
  controls: Controls = CONTROLS
  readonly #emit: AgentHost['emit']
  readonly #drafts: Drafts
  mode = 'default'
  #sessionId?: string
  #tasks = new Map<string, string>()
  #limitStatus = 'allowed'
  #errorShown = false
  /** All that an older Claude Code says of a turn that was stopped. */
  #stopped = false

  constructor(emit: AgentHost['emit']) {
    this.#emit = emit
    this.turns = new Turns(emit)
    this.#drafts = new Drafts(emit)
  }

  /** Stopping a turn spares a background command, such as a dev server. Between turns, Stop can mean only those. */
  get tasksToStop() {
    return this.turns.idle ? [...this.#tasks.keys()] : []
  }

  get idle() {
    return this.turns.idle && this.#tasks.size === 0
  }

  read(message: SDKMessage | CommandLifecycle) {
    switch (message.type) {
      case 'command_lifecycle':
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
        return this.#emit({
          ...notice('info', 'cleared', 'The context was cleared: Claude no longer remembers the messages above.'),
          key: message.uuid,
        })
      case 'rate_limit_event': {
        const { status } = message.rate_limit_info
        if (status !== 'allowed' && status !== this.#limitStatus) this.#emit(usageLimit(message.rate_limit_info))
        this.#limitStatus = status
      }
    }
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
    if (run?.command === 'model' && block?.type === 'text' && block.text.startsWith('Set model to ')) {
      this.#emit({ type: 'configured', model: run.args })
    }
    this.#log(message)
  }

  #system(message: SystemMessage) {
    switch (message.subtype) {
      case 'init':
        // Where a steer joins a turn cannot be known without reports, so it waits for the turn's end instead.
        if (this.turns.unreported && this.controls.steer) this.#offer({ steer: false })
        this.turns.begin()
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
        if (message.state === 'idle') this.turns.end('interrupted')
        return
      case 'commands_changed':
        return this.#offer({ commands: commandsOf(message.commands) })
      case 'api_retry':
        if (message.attempt === 1) this.#emit(retrying(message))
        return
      case 'background_tasks_changed':
        this.#tasks = new Map(
          message.tasks.filter((task) => !task.ambient).map((task) => [task.task_id, task.description]),
        )
        return this.#emit({ type: 'background', count: this.#tasks.size })
      case 'task_notification': {
        const task = this.#tasks.get(message.task_id)
        if (task === undefined) return
        const level = message.status === 'failed' ? 'warning' : 'info'
        return this.#emit(notice(level, 'background_task', `Background task ${message.status}: ${task}`))
      }
      case 'compact_boundary':
        this.meter.contextTokens = message.compact_metadata.post_tokens
        break
      case 'model_refusal_fallback':
        this.#drafts.retract(message.retracted_message_uuids)
    }
    this.#log(message)
  }

  #result(result: SDKResultMessage) {
    const stopped = result.terminal_reason?.startsWith('aborted') ?? this.#stopped
    const reason = stopped ? 'interrupted' : result.is_error ? 'error' : 'done'
    if (reason === 'error' && !this.#errorShown) {
      const cause = result.subtype === 'success' ? result.result : result.errors.join('\n')
      this.#emit(notice('error', result.terminal_reason ?? result.subtype, `The turn failed. ${cause}`))
    }
    this.#errorShown = this.#stopped = false
    this.#drafts.endTurn()
    this.#emit({ type: 'usage', ...this.meter.report(result) })
    this.turns.end(reason)
  }
}
