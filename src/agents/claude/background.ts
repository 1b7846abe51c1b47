import { setImmediate as nextTick } from 'node:timers/promises'
import type {
  HookCallback,
  HookInput,
  HookJSONOutput,
  Options,
  SDKBackgroundTasksChangedMessage,
  SDKResultMessage,
  SDKTaskNotificationMessage,
} from '@anthropic-ai/claude-agent-sdk/core'
import { notice } from '../../../lib/notices.ts'
import type { BackgroundTask } from '../../../schemas/controls.ts'
import type { AgentHost } from '../adapter.ts'
import type { Schedule } from './saved-state.ts'
import { describe, SCHEDULE_TOOLS, type Schedules } from './schedules.ts'
import { STOPPED_WORK } from './translate.ts'

const AGENT_TYPES = /agent|workflow/

/** The work that goes on outside turns: subagents, commands and schedules. */
export class Background {
  readonly #emit: AgentHost['emit']
  readonly #schedules: Schedules
  #running = new Map<string, BackgroundTask>()
  /** Subagents whose report Claude has yet to act on: task ids, by the id of their run. */
  readonly #awaited = new Map<string, string>()
  /** Subagents that the running turn started, or that those started. */
  readonly #ofThisTurn = new Set<string>()
  /** Ended by Stop, so their reports must not start a turn. */
  readonly #silenced = new Set<string>()
  /** What Claude would have learnt from those reports. */
  readonly #untold: string[] = []
  #lastReported = JSON.stringify({ tasks: [] })
  /** The prompt that Claude Code is starting on comes from a schedule. */
  firing = false

  constructor(emit: AgentHost['emit'], schedules: Schedules) {
    this.#emit = emit
    this.#schedules = schedules
  }

  get tasks() {
    return [...this.#running.values(), ...this.#schedules.tasks]
  }

  /** A subagent has finished, and its report may be in Claude Code's queue. */
  get reportWaits() {
    return [...this.#awaited.values()].some((id) => !this.#running.has(id))
  }

  get continuing() {
    return this.#awaited.size > 0 || this.tasks.some(({ id, kind }) => kind === 'agent' && !this.#silenced.has(id))
  }

  readonly hooks: Options['hooks'] = {
    PostToolUse: [{ matcher: SCHEDULE_TOOLS, hooks: [this.#hook()] }],
    Stop: [{ hooks: [this.#hook()] }],
  }
  /** For `UserPromptSubmit`. */
  readonly onPrompt = this.#hook()

  /** Tells the host, if anything has changed. */
  report() {
    const state = { tasks: this.tasks, continuing: this.continuing || undefined }
    const text = JSON.stringify(state)
    if (text !== this.#lastReported) this.#emit({ type: 'background', count: state.tasks.length, ...state })
    this.#lastReported = text
  }

  /** Claude Code has started, and has restored what it can of the schedules that it had. */
  started() {
    this.#tellLost(this.#schedules.dropWakeup())
    this.report()
  }

  changed({ tasks }: SDKBackgroundTasksChangedMessage, inTurn: boolean) {
    const before = this.#running
    this.#running = new Map()
    for (const { task_id: id, run_id, task_type, description, parent_task_id: parent, ambient } of tasks) {
      if (ambient) continue
      const kind = AGENT_TYPES.test(task_type) ? 'agent' : 'command'
      this.#running.set(id, { id, kind, description })
      if (before.has(id)) continue
      this.#silenced.delete(id)
      if (kind !== 'agent') continue
      // An older Claude Code names no runs, and does not say when it is idle either.
      if (run_id) this.#awaited.set(run_id, id)
      if (parent && before.has(parent) ? this.#ofThisTurn.has(parent) : inTurn) this.#ofThisTurn.add(id)
    }
    this.report()
  }

  ended({ task_id, status }: SDKTaskNotificationMessage) {
    const task = this.#running.get(task_id)
    if (task) this.#tell(task, status)
  }

  /** Call it before the turn's end is reported. */
  turnEnded({ origin }: SDKResultMessage) {
    if (origin && 'runId' in origin && origin.runId) this.#awaited.delete(origin.runId)
    this.#ofThisTurn.clear()
    this.report()
  }

  /** Claude Code has nothing left to act on. A report that it read in the middle of a turn gives no other sign. */
  idle() {
    for (const [run, id] of this.#awaited) if (!this.#running.has(id)) this.#awaited.delete(run)
    this.report()
  }

  /** Returns the tasks that Claude Code has to end for this one to stop. */
  stopOne(id: string) {
    const schedule = this.#schedules.tasks.find((task) => task.id === id)
    if (!schedule) return [id]
    this.#schedules.stop(id)
    this.#tell(schedule, 'stopped')
    this.report()
    return []
  }

  /** For Stop: in a turn, that turn's own subagents; between turns, everything. Returns the same as `stopOne`. */
  stop(inTurn: boolean) {
    const ids = inTurn
      ? [...this.#ofThisTurn]
      : [...new Set([...this.tasks.map(({ id }) => id), ...this.#awaited.values()])]
    const toEnd = ids.flatMap((id) => this.stopOne(id))
    for (const id of toEnd) {
      this.#silenced.add(id)
      const task = this.#running.get(id)
      if (task) this.#untold.push(`The user stopped the background task ${id} (${task.description}).`)
    }
    for (const [run, id] of this.#awaited) if (this.#silenced.has(id)) this.#awaited.delete(run)
    this.report()
    return toEnd.filter((id) => this.#running.has(id))
  }

  #tell({ description }: BackgroundTask, status: string) {
    this.#emit(notice('background_task', { status, description }, status === 'failed' ? 'warning' : 'info'))
  }

  #tellLost(schedules: Schedule[]) {
    for (const lost of schedules) this.#emit(notice('schedule_lost', { description: describe(lost) }))
  }

  #hook(): HookCallback {
    return async (input) => {
      // The SDK calls this ahead of the messages that it has queued.
      await nextTick()
      const output = this.#follow(input)
      this.report()
      return output ?? {}
    }
  }

  #follow(input: HookInput): HookJSONOutput | undefined {
    if (input.hook_event_name === 'UserPromptSubmit') return this.#admit(input.prompt)
    if (input.hook_event_name === 'PostToolUse') this.#schedules.called(input)
    if (input.hook_event_name === 'Stop' && input.session_crons)
      this.#tellLost(this.#schedules.listed(input.session_crons))
    return undefined
  }

  /** Refuses a prompt that comes from stopped work. With any other, Claude is told what was stopped. */
  #admit(prompt: string): HookJSONOutput | undefined {
    const reporter = /^<task-notification>\s*<task-id>(.*?)</.exec(prompt)?.[1]
    const stopped = this.firing ? !this.#schedules.fired(prompt) : reporter && this.#silenced.has(reporter)
    this.firing = false
    if (stopped) return { decision: 'block', reason: STOPPED_WORK }
    const additionalContext = [
      ...this.#untold.splice(0),
      ...this.#schedules.stopped.map(
        ({ id }) => `The user stopped the scheduled job ${id}. Remove it with CronDelete.`,
      ),
    ].join('\n')
    return additionalContext
      ? { hookSpecificOutput: { hookEventName: 'UserPromptSubmit', additionalContext } }
      : undefined
  }
}
