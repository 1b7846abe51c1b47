import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { PostToolUseHookInput, SessionCronSummary } from '@anthropic-ai/claude-agent-sdk/core'
import type { BackgroundTask } from '../../../schemas/controls.ts'
import type { SavedState, Schedule } from './saved-state.ts'

/** With what the SDK sends but does not declare. */
type Listed = SessionCronSummary & { loop?: boolean }

interface ToolInput {
  id?: string
  prompt?: string
  stop?: boolean
}

interface ToolOutput {
  id?: string
  humanSchedule?: string
  recurring?: boolean
  durable?: boolean
  scheduledFor?: number
}

export const SCHEDULE_TOOLS = 'CronCreate|CronDelete|ScheduleWakeup'
/** The tool that sets a wake-up does not give its id. */
const WAKEUP_ID = 'wakeup'
const PROMPT_KEPT = 500

/** Where Claude Code keeps durable schedules. */
export const scheduleFileIn = (cwd: string) => join(cwd, '.claude', 'scheduled_tasks.json')

export const describe = ({ when, prompt }: Schedule) => `${when}: ${prompt}`

/**
 * The work that Claude has set for later. Claude Code lists it only at the end of a turn that completes, so its
 * tools are followed too. Only the model can delete a schedule: one that the user stops is refused each time it fires.
 */
export class Schedules {
  readonly #saved: SavedState
  readonly #cwd: string
  /** Saved by an earlier process, and not yet seen in this one. */
  readonly #inherited: Set<string>

  constructor(saved: SavedState, cwd: string) {
    this.#saved = saved
    this.#cwd = cwd
    this.#inherited = new Set(this.#all.map(({ id }) => id))
  }

  get #all() {
    return this.#saved.state.schedules
  }

  set #all(schedules) {
    this.#saved.save({ schedules })
  }

  get tasks(): BackgroundTask[] {
    return this.#all
      .filter(({ stopped }) => !stopped)
      .map((one) => ({ id: one.id, kind: 'schedule', description: describe(one) }))
  }

  /** Those that the model has yet to delete. */
  get stopped() {
    return this.#all.filter(({ stopped, wakeup }) => stopped && !wakeup)
  }

  /** At the start of a process: drops and returns what Claude Code is known not to restore. */
  dropWakeup() {
    const lost = this.#all.filter(({ wakeup, stopped }) => wakeup && !stopped)
    this.#remove(WAKEUP_ID)
    return lost
  }

  stop(id: string) {
    this.#all = this.#all.map((one) => (one.id === id ? { ...one, stopped: true } : one))
  }

  /** Follows a call of one of the `SCHEDULE_TOOLS`. */
  called({ tool_name, tool_input, tool_response }: PostToolUseHookInput) {
    const input = tool_input as ToolInput
    const { id, humanSchedule = '', recurring = false, durable, scheduledFor } = (tool_response ?? {}) as ToolOutput
    const prompt = input.prompt?.slice(0, PROMPT_KEPT) ?? ''
    if (tool_name === 'CronDelete') {
      this.#remove(input.id)
    } else if (tool_name === 'ScheduleWakeup') {
      this.#remove(WAKEUP_ID)
      if (scheduledFor && !input.stop)
        this.#all = [...this.#all, { id: WAKEUP_ID, prompt, when: 'Wake-up', recurring: false, wakeup: true }]
    } else if (id) {
      this.#all = [
        ...this.#all,
        { id, prompt, when: recurring ? humanSchedule : `Once (${humanSchedule})`, recurring, durable },
      ]
    }
  }

  /** Takes Claude Code's own list. Returns the schedules that did not survive its restart. */
  listed(crons: Listed[]) {
    const before = this.#all
    const listed = crons.map(({ id: cronId, prompt, schedule, recurring, loop: wakeup }): Schedule => {
      const id = wakeup ? WAKEUP_ID : cronId
      const known = before.find((one) => one.id === id)
      return (
        known ?? { id, prompt: prompt.slice(0, PROMPT_KEPT), when: wakeup ? 'Wake-up' : schedule, recurring, wakeup }
      )
    })
    this.#all = [...new Set([...listed, ...before.filter((one) => one.durable && this.#isInFolder(one))])]
    const lost = before.filter((one) => this.#inherited.has(one.id) && !one.stopped && !this.#all.includes(one))
    this.#inherited.clear()
    return lost
  }

  /** Notes that a schedule has fired with this prompt, and says whether it may run. */
  fired(prompt: string) {
    const same = this.#all.filter(
      (one) => prompt.startsWith(one.prompt) && (one.prompt.length === PROMPT_KEPT || prompt === one.prompt),
    )
    // A slash command, or a placeholder such as `<<autonomous-loop>>`, can be expanded by the time it gets here.
    const possible = same.length > 0 ? same : this.#all.filter((one) => /^(\/|<<)/.test(one.prompt))
    // Claude Code does not say which one fired, so a stopped one never blocks a live one with the same prompt.
    const schedule = possible.find(({ stopped }) => !stopped) ?? possible[0]
    if (possible.length === 1 && !schedule?.recurring) this.#remove(schedule?.id)
    return !schedule?.stopped
  }

  #remove(id?: string) {
    this.#all = this.#all.filter((one) => one.id !== id)
    if (id) this.#inherited.delete(id)
  }

  #isInFolder({ id }: Schedule) {
    try {
      return readFileSync(scheduleFileIn(this.#cwd), 'utf8').includes(JSON.stringify(id))
    } catch {
      return false
    }
  }
}
