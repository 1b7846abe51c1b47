import { rm } from 'node:fs/promises'
import type { Session } from '../../schemas/session.ts'
import { KeyedQueue } from '../../lib/queues.ts'
import { unlessDeleted } from '../../lib/refusal.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { prepareForWork } from './commands.ts'
import type { Context } from './context.ts'
import type { LiveSession } from './live-session.ts'
import { launchOf } from './running-agent.ts'
import type { Launch } from './spares.ts'

/** A warm-up lasts for the idle time after the last call for it, but within these bounds. */
const LASTS_MS = { least: 10_000, most: 60_000 }

/** A session that does not exist yet. */
type Planned = Pick<Session, 'id' | 'agent' | 'cwd' | 'mode' | 'model' | 'effort'>

interface AgentSlots {
  maxAgents: number
  /** The ids of the sessions that have an agent, or are about to. */
  withAgents(): Set<string>
  isCreating(id: string): boolean
}

/** Gets ready for a message while it is being written, and undoes that if none comes. */
export class WarmUps {
  readonly #context: Context
  readonly #slots: AgentSlots
  readonly #jobs = new KeyedQueue<string>()
  readonly #active = new Map<string, { timer: NodeJS.Timeout; unhold?: () => void }>()
  /** By id, the folder of each planned session. It is stored so that the next server can clean up after a crash. */
  readonly #planned: KeyValueStore<string>

  constructor(context: Context, slots: AgentSlots) {
    this.#context = context
    this.#slots = slots
    this.#planned = context.storage.keyValues('warm-ups')
  }

  async existing(live: LiveSession) {
    if (this.#mayWarmUp(live)) for (const extension of this.#context.extensions) extension.warmingUp?.(live.session)
    if (live.agent || live.gone) return
    this.#renew(live.session.id, live.hold())
    await this.review(live)
  }

  /** Starts, replaces or ends the session's spare, as its present state asks. */
  review(live: LiveSession) {
    const context = this.#context
    const { id } = live.session
    const launch = () => launchOf(context, live.session, live.view.forkOf)
    const wanted = () => !live.agent && this.#mayWarmUp(live)
    return this.#jobs.run(id, async () => {
      // The turn is about to take it.
      if (live.session.running) return
      if (!wanted()) return context.spares.end(id)
      if (context.spares.matches(id, await launch())) return
      await prepareForWork(context, live)
      for (const extension of context.extensions) await extension.starting?.(live.session)
      await this.#startSpare(id, await launch(), wanted)
    })
  }

  /** `trust` is what the user has chosen for the folder, and is not remembered yet. */
  planned(session: Planned, trust?: boolean) {
    const { id, cwd } = session
    const wanted = () => !this.#slots.isCreating(id) && !this.#slots.withAgents().has(id)
    return this.#jobs.run(id, async () => {
      if (this.#context.closing || !wanted() || (await this.#exists(id))) return
      if ((await this.#planned.get(id)) !== cwd) {
        await this.#undo(id)
        await this.#planned.set(id, cwd)
      }
      this.#renew(id)
      for (const extension of this.#context.extensions) extension.warmingUp?.(session)
      const launch = await launchOf(this.#context, session)
      launch.start.trusted = trust ?? launch.start.trusted
      if (!this.#context.spares.matches(id, launch)) await this.#startSpare(id, launch, wanted)
    })
  }

  /** Resolves when nothing is being done or undone for this id. */
  settled(id: string) {
    return this.#jobs.run(id, () => {})
  }

  /** Never rejects. */
  end(id: string) {
    return this.#jobs.run(id, () => this.#undo(id)).catch((error: unknown) => this.#context.log.error(error))
  }

  /** Also those that an earlier server left. */
  async endAll() {
    await this.#jobs.drain()
    const planned = await this.#planned.list().catch(() => [])
    await Promise.all([...this.#active.keys(), ...planned.map(({ key }) => key)].map((id) => this.end(id)))
  }

  /** Ends the oldest spares, if agents that are in use need their places. */
  keepToCap() {
    const { spares } = this.#context
    if (spares.sessions.length === 0) return
    const taken = this.#slots.withAgents()
    const unused = spares.sessions.filter((id) => !taken.has(id))
    const excess = Math.max(0, taken.size + unused.length - this.#slots.maxAgents)
    for (const id of unused.slice(0, excess)) void spares.end(id)
  }

  #mayWarmUp(live: LiveSession) {
    const { session, quiet, startRefused } = live.view
    const { archived, openInTerminal, importing } = session
    if (!quiet || live.gone || startRefused || archived || openInTerminal || importing !== undefined) return false
    return !this.#context.extensions.some((extension) => extension.changesFolder?.(live))
  }

  async #startSpare(id: string, launch: Launch, wanted: () => boolean) {
    const { spares, runner } = this.#context
    await spares.end(id)
    const places = new Set([...this.#slots.withAgents(), ...spares.sessions]).size
    if (this.#context.closing || !this.#active.has(id) || !wanted() || places >= this.#slots.maxAgents) return
    if (runner.startsEarly(launch.agent, launch.start.trusted)) spares.start(id, launch)
  }

  /** `unhold` lets the session be unloaded again. */
  #renew(id: string, unhold?: () => void) {
    this.#stopTimer(id)
    const ms = Math.max(LASTS_MS.least, Math.min(this.#context.idleMs, LASTS_MS.most))
    const expire = () => (this.#slots.isCreating(id) ? timer.refresh() : this.end(id))
    const timer: NodeJS.Timeout = setTimeout(() => void expire(), ms).unref()
    this.#active.set(id, { timer, unhold })
  }

  #stopTimer(id: string) {
    const { timer, unhold } = this.#active.get(id) ?? {}
    clearTimeout(timer)
    unhold?.()
    this.#active.delete(id)
  }

  async #undo(id: string) {
    const { spares, extensions, storage } = this.#context
    this.#stopTimer(id)
    await spares.end(id)
    if ((await this.#planned.get(id)) === undefined) return
    if (!(await this.#exists(id))) {
      for (const extension of extensions) await extension.abandoned?.(id)
      await rm(storage.agentFolder(id), { recursive: true, force: true })
    }
    await this.#planned.delete(id)
  }

  async #exists(id: string) {
    return !!(await this.#context.storage.sessions.get(id).catch(unlessDeleted))
  }
}
