import pLimit from 'p-limit'
import type { Files } from '../../schemas/agent.ts'
import type { TextDelta } from '../../schemas/frames.ts'
import { sessionNotFound, type Refusal } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import { Change } from './rules/change.ts'
import type { Context } from './context.ts'
import type { SessionHandle, Watcher } from './extension.ts'
import { HeldPrompt } from './held-prompt.ts'
import { launchOf, RunningAgent, storeFiles } from './running-agent.ts'
import { differsBeyondHead, isQuiet, recordOf, viewOf, type State } from './rules/state.ts'
import { settle, stop } from './rules/turns.ts'

const STEPS = 10

/** Counts idle time in steps. A host that sleeps, however long, misses steps instead of adding them. */
export class IdleTimer {
  readonly #ms: number
  readonly #expire: () => void
  #timer: NodeJS.Timeout | undefined

  constructor(ms: number, expire: () => void) {
    this.#ms = ms
    this.#expire = expire
  }

  /** Starts from zero, or stops. Once the time is up, `expire` is called at every step. */
  restart(idle: boolean) {
    clearInterval(this.#timer)
    if (!idle) return
    let steps = 0
    this.#timer = setInterval(() => ++steps >= STEPS && this.#expire(), this.#ms / STEPS).unref()
  }
}

/**
 * A session that is in use. Its changes run one at a time, and each takes the same steps: the rules decide, storage
 * commits, watchers are told, and only then is the agent told.
 */
export class LiveSession implements SessionHandle {
  readonly #context: Context
  readonly #watchers = new Set<Watcher>()
  readonly #idle: IdleTimer
  #state: State
  #agent: RunningAgent | undefined
  #heldPrompt: HeldPrompt | undefined
  readonly #queue = pLimit(1)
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

  get session() {
    return this.#state.session
  }

  get view() {
    const view = viewOf(this.#state)
    return this.#context.spares.has(this.session.id) ? { ...view, hasAgent: true } : view
  }

  /** It has been deleted, or the server has closed it. */
  get gone() {
    return this.#gone
  }

  get agent() {
    return this.#agent
  }

  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher)
    if (watcher.passive) return () => this.#watchers.delete(watcher)
    if (this.#activeWatchers() === 1) for (const extension of this.#context.extensions) extension.watched?.(this)
    this.#restartIdle()
    return () => {
      this.#watchers.delete(watcher)
      this.#restartIdle()
    }
  }

  /** Resolves once the condition holds, or after `ms` at most. */
  async until(condition: () => boolean, ms: number) {
    if (condition()) return
    await new Promise<void>((resolve) => {
      const timer = setTimeout(done, ms)
      const unwatch = this.watch({ passive: true, update: () => condition() && done() })
      function done() {
        clearTimeout(timer)
        unwatch()
        resolve()
      }
    })
  }

  hold(): () => void {
    this.#holds++
    return () => {
      this.#holds--
    }
  }

  change<Result>(rule: (change: Change) => Result | Promise<Result>): Promise<Result> {
    return this.#serially(async () => {
      const change = new Change(this.#state, this.#context.stamping, Date.now())
      change.holdsPrompts = this.#context.extensions.some((extension) => 'beforePrompt' in extension)
      const stopIncluded = this.#unstoredStop
      if (stopIncluded) stop(change)
      const result = await rule(change)
      if (change.durable) await this.#commit(change, stopIncluded)
      else this.#publish(change.next, change.output)
      return result
    })
  }

  /** Passes on text that is still streaming, which needs no commit. False if changes are under way, and it must queue. */
  stream(deltas: TextDelta[]) {
    if (this.#queue.activeCount + this.#queue.pendingCount > 0 || this.#unstoredStop || this.#gone) return false
    const change = new Change(this.#state, this.#context.stamping, Date.now())
    for (const delta of deltas) change.stream(delta)
    this.#publish(change.next, change.output)
    return true
  }

  attach(files: Files) {
    return storeFiles(this.#context, this.#state, files)
  }

  async releaseAgent() {
    this.#agent?.end('release')
    await Promise.all([this.#agent?.finished, this.#context.spares.end(this.session.id)])
  }

  /** Starts or ends the wait for extensions, as the state asks. Called on loading, and after every commit. */
  syncHeldPrompt() {
    const prompt = this.#state.work.turn?.prompt
    const pos = prompt?.held && !this.#gone && !this.#context.closing ? prompt.pos : undefined
    if (pos === this.#heldPrompt?.pos) return
    this.#heldPrompt?.abort()
    this.#heldPrompt = pos === undefined ? undefined : new HeldPrompt(this.#context, this, pos)
  }

  /** For a Stop that could not be committed: the one case in which the agent is told first. */
  stopUnstored() {
    this.#unstoredStop = true
    this.#heldPrompt?.abort()
    this.#agent?.interrupt()
  }

  /** Tells everyone why the agent's output is held up, or that it no longer is. Any commit takes it back too. */
  showProblem(refusal: Refusal | undefined) {
    if (this.session.problem?.message === refusal?.message) return
    const problem = refusal && { code: refusal.code, message: refusal.message }
    if (problem) this.#context.log.error({ session: this.session.id, code: problem.code }, problem.message)
    this.#publish({ ...this.#state, session: { ...this.session, problem } }, [])
  }

  async delete() {
    await this.#serially(async () => {
      await this.#context.storage.eraser.remove(this.session.id)
      this.#gone = true
      this.syncHeldPrompt()
      this.#restartIdle()
      for (const watcher of this.#watchers) watcher.deleted?.()
    })
    this.#agent?.end('kill')
    await this.#agent?.finished
  }

  /** An idle agent exits, and a busy one goes on for the next server to find. Then any more changes are refused. */
  async close() {
    this.syncHeldPrompt()
    this.#agent?.end(isQuiet(this.#state) ? 'release' : 'detach')
    await this.#agent?.finished
    await this.#queue(() => (this.#gone = true))
    this.#restartIdle()
  }

  #serially<Result>(job: () => Promise<Result>): Promise<Result> {
    return this.#queue(() => (this.#gone ? Promise.reject(sessionNotFound()) : job())).finally(this.hold())
  }

  async #commit(change: Change, stopIncluded: boolean) {
    if (change.events.length > 0) for (const extension of this.#context.extensions) await extension.committing?.(change)
    settle(change)
    const { session, work, events, amendments, agentIds, receipt } = change
    const { spares } = this.#context
    // The spare's id is stored as the agent's, so that the next server finds it like any other.
    if (work.agent && !this.#state.work.agent && spares.has(session.id))
      work.agent.id = spares.idFor(session.id, await launchOf(this.#context, session, work.forkOf)) ?? work.agent.id
    const entries = await this.#context.storage.commit({
      ...recordOf(session, work),
      events,
      amendments,
      keys: [...change.keys].map(([key, pos]) => ({ key, pos })),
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
    this.#agent?.sync()
    this.syncHeldPrompt()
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

  #activeWatchers() {
    return [...this.#watchers].filter(({ passive }) => !passive).length
  }

  #restartIdle() {
    this.#idle.restart(!this.#gone && this.#activeWatchers() === 0 && isQuiet(this.#state))
  }
}
