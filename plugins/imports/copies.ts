import { rm } from 'node:fs/promises'
import { setImmediate as nextTick } from 'node:timers/promises'
import { Refusal } from '../../lib/refusal.ts'
import type { Context, OpenWork } from '../session-lifecycle/index.ts'
import type { ExternalSessions } from './external-sessions.ts'
import type { Sources } from './sources.ts'

/** Well within a day, which is the soonest that Claude Code deletes a session. */
const SWEEP_MS = 6 * 3600_000

type Job = (outside: ExternalSessions, agentSessionId: string, folder: string) => Promise<void> | undefined

/** Keeps a copy of the agent's own record with each session, so that it resumes after the agent has lost that record. */
export class Copies {
  readonly #context: Context
  readonly #sources: Sources
  /** Each session's newest job. The next one waits for it. */
  readonly #newest = new Map<string, Promise<void>>()
  readonly #failing = new Set<string>()
  #timer: NodeJS.Timeout | undefined
  #closed = false

  constructor(context: Context, sources: Sources) {
    this.#context = context
    this.#sources = sources
  }

  save(id: string) {
    return this.#run(id, (outside, ...place) => outside.save?.(...place))
  }

  restore(id: string) {
    return this.#run(id, (outside, ...place) => outside.restore?.(...place))
  }

  /** Before any program resumes the session. */
  prepare(id: string) {
    return this.#run(id, async (outside, agentSessionId, folder) => {
      await outside.restore?.(agentSessionId, folder)
      await outside.renew?.(agentSessionId)
    })
  }

  /** A save that was under way at a deletion may have made the session's folder again. */
  async deleted(id: string) {
    await this.#newest.get(id)
    this.#failing.delete(id)
    await rm(this.#context.storage.agentFolder(id), { recursive: true, force: true })
  }

  /** Saves the sessions that nobody opens too, from now on. */
  start() {
    const sweep = () => void this.#sweep().catch((error: unknown) => this.#closed || this.#context.log.warn(error))
    this.#timer = setInterval(sweep, SWEEP_MS).unref()
    sweep()
  }

  async close() {
    this.#closed = true
    clearInterval(this.#timer)
    await Promise.all(this.#newest.values())
  }

  async #sweep() {
    /** The ids that each agent still has a record of. */
    const recorded = new Map<string, Set<string>>()
    for (const { id } of await this.#context.storage.sessions.marks()) {
      await nextTick()
      if (this.#closed) return
      const { agent, agentSessionId } = (await this.#recordOf(id).catch(() => undefined)) ?? {}
      if (!agent || !agentSessionId) continue
      if (!recorded.has(agent)) {
        const listed = await (await this.#sources.open(agent)).list()
        recorded.set(agent, new Set(listed.map((each) => each.agentSessionId)))
      }
      if (recorded.get(agent)?.has(agentSessionId)) await this.save(id)
    }
  }

  async #recordOf(id: string) {
    const { session, work } = await this.#context.storage.sessions.get<OpenWork>(id)
    const { agent, agentSessionId = work.forkOf } = session
    return agentSessionId !== undefined && this.#sources.catchesUp(agent) ? { agent, agentSessionId } : undefined
  }

  /** Never rejects: without its copy a session still works, and an agent that cannot resume says so itself. */
  #run(id: string, job: Job) {
    const { storage, log } = this.#context
    const run = async () => {
      try {
        const record = await this.#recordOf(id)
        if (record) await job(await this.#sources.open(record.agent), record.agentSessionId, storage.agentFolder(id))
        this.#failing.delete(id)
      } catch (error) {
        if (this.#failing.has(id) || (error instanceof Refusal && error.code === 'session_not_found')) return
        this.#failing.add(id)
        log.warn(error, `The agent's record of session ${id} could not be copied`)
      }
    }
    if (this.#closed) return Promise.resolve()
    const done: Promise<void> = (this.#newest.get(id) ?? Promise.resolve()).then(run).finally(() => {
      if (this.#newest.get(id) === done) this.#newest.delete(id)
    })
    this.#newest.set(id, done)
    return done
  }
}
