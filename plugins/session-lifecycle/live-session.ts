import { sessionNotFound, type Refusal } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import { Change } from './rules/change.ts'
import { pinsOf } from '../../lib/pins.ts'
import type { Context } from './context.ts'
import { IdleTimer } from './idle-timer.ts'
import { RunningAgent } from './running-agent.ts'
import { differsBeyondHead, isActive, isQuiet, type State } from './rules/state.ts'
import { settle, stop } from './rules/turns.ts'

export interface Watcher {
  /** `frames` are JSON, and take a client that is at `before` to the session's present state. */
  update(frames: (Uint8Array | string)[], before: State): void
  deleted?(): void
}

/**
 * A session that is in use. Its changes run one at a time, and each takes the same steps: the rules decide, storage
 * commits, watchers are told, and only then is the agent told.
 */
export class LiveSession {
  readonly #context: Context
  readonly #watchers = new Set<Watcher>()
  readonly #idle: IdleTimer
  #state: State
  #agent: RunningAgent | undefined
  #mailbox: Promise<unknown> = Promise.resolve()
  #holds = 0
  /** A Stop that the agent has had but storage has not. It is applied again with each change until one commits. */
  #unstoredStop = false
  #gone = false

  constructor(context: Context, state: State, unload: () => void) {
    this.#context = context
    this.#state = state
    const { agent } = state.work
    if (agent) this.#agent = new RunningAgent(context, this, agent.id, agent.seq)
    this.#idle = new IdleTimer(context.idleMs, () => {
      if (this.#holds > 0) return
      if (this.#agent) return this.#agent.end('release')
      this.#idle.restart(false)
      unload()
    })
    this.#restartIdle()
  }

  get state() {
    return this.#state
  }

  get agent() {
    return this.#agent
  }

  /** A session is not released while it has a watcher. Returns the way to stop watching. */
  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher)
    this.#restartIdle()
    return () => {
      this.#watchers.delete(watcher)
      this.#restartIdle()
    }
  }

  /** Keeps the session loaded for a job of the server's own. Unlike watching, it does not start the idle time afresh. */
  hold(): () => void {
    this.#holds++
    return () => {
      this.#holds--
    }
  }

  /** Resolves with the rule's result once its change is committed. If it rejects, nothing has happened. */
  change<Result>(rule: (change: Change) => Result | Promise<Result>): Promise<Result> {
    return this.#serially(async () => {
      const change = new Change(this.#state, this.#context.stamping, Date.now())
      const stopIncluded = this.#unstoredStop
      if (stopIncluded) stop(change)
      const result = await rule(change)
      if (change.durable) await this.#commit(change, stopIncluded)
      else this.#publish(change.next, change.output)
      return result
    })
  }

  /** For a Stop that could not be committed: the one case in which the agent is told first. */
  stopUnstored() {
    this.#unstoredStop = true
    this.#agent?.interrupt()
  }

  /** Tells everyone why the agent's output is held up. The next commit takes it back. */
  showProblem({ code, message }: Refusal) {
    if (this.#state.session.problem?.message === message) return
    this.#context.log.error({ session: this.#state.session.id, code }, message)
    this.#publish({ ...this.#state, session: { ...this.#state.session, problem: { code, message } } }, [])
  }

  async delete() {
    await this.#serially(async () => {
      await this.#context.storage.eraser.remove(this.#state.session.id)
      this.#gone = true
      this.#restartIdle()
      for (const watcher of this.#watchers) watcher.deleted?.()
    })
    this.#agent?.end('kill')
    await this.#agent?.finished
  }

  /** Waits for the changes that are under way, and refuses any more. */
  async close() {
    await this.#mailbox
    this.#gone = true
    this.#restartIdle()
  }

  #serially<Result>(job: () => Promise<Result>): Promise<Result> {
    const release = this.hold()
    const result = this.#mailbox.then(() => (this.#gone ? Promise.reject(sessionNotFound()) : job()))
    this.#mailbox = result.then(release, release)
    return result
  }

  async #commit(change: Change, stopIncluded: boolean) {
    settle(change)
    const { session, work, events, amendments, agentIds, receipt } = change
    const record = { session, work, pins: pinsOf(work), active: isActive(work, session) }
    const entries = await this.#context.storage.commit({
      ...record,
      events,
      amendments,
      keys: [...change.keys],
      agentIds,
      receipt,
      urgent: this.#context.closing || change.urgent || this.#state.work.stopping,
    })
    if (stopIncluded) this.#unstoredStop = false
    this.#publish(change.next, change.output, events, entries)

    if (work.agent?.id !== this.#agent?.id) {
      this.#agent =
        work.agent && !this.#context.closing ? new RunningAgent(this.#context, this, work.agent.id) : undefined
    }
    this.#agent?.follow()
    this.#restartIdle()
  }

  /** `entries` are the `events` as they were logged. */
  #publish(state: State, output: Change['output'], events: Change['events'] = [], entries: Uint8Array[] = []) {
    const before = this.#state
    const { session } = (this.#state = state)
    const stateChanged = session !== before.session && differsBeyondHead(session, before.session)
    if (this.#watchers.size > 0) {
      const frames = output.map(
        (item) => ('pos' in item && entries[item.pos - before.session.head - 1]) || toJson(item),
      )
      if (stateChanged) frames.push(toJson({ type: 'session_state', session }))
      for (const watcher of this.#watchers) watcher.update(frames, before)
    }
    if (stateChanged || events.length > 0)
      this.#context.changed({ session, previous: before.session, stateChanged, events })
  }

  #restartIdle() {
    this.#idle.restart(!this.#gone && this.#watchers.size === 0 && isQuiet(this.#state))
  }
}
