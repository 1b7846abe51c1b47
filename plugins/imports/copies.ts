import type { FastifyInstance } from 'fastify'
import { rm } from 'node:fs/promises'
import { setImmediate as nextTick } from 'node:timers/promises'
import { KeyedQueue } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { ExternalSessions } from '../../schemas/external-sessions.ts'
import type { Sources } from './sources.ts'

/** Well within a day, which is the soonest that Claude Code deletes a session. */
const SWEEP_MS = 6 * 3600_000

type Job = (external: ExternalSessions, agentSessionId: string, folder: string) => Promise<void> | undefined

/** Keeps a copy of the agent's own record with each session, so that it resumes after the agent has lost that record. */
export class Copies {
  readonly #app: FastifyInstance
  readonly #sources: Sources
  readonly #jobs = new KeyedQueue<string>()
  readonly #failing = new Set<string>()
  #timer: NodeJS.Timeout | undefined
  #closed = false

  constructor(app: FastifyInstance, sources: Sources) {
    this.#app = app
    this.#sources = sources
  }

  save(id: string) {
    return this.#run(id, (external, ...args) => external.save?.(...args))
  }

  restore(id: string) {
    return this.#run(id, (external, ...args) => external.restore?.(...args))
  }

  /** Before any program resumes the session. */
  prepare(id: string) {
    return this.#run(id, async (external, agentSessionId, folder) => {
      await external.restore?.(agentSessionId, folder)
      await external.renew?.(agentSessionId)
    })
  }

  /** A save that was under way at a deletion may have made the session's folder again. */
  async deleted(id: string) {
    await this.#jobs.run(id, () => {})
    this.#failing.delete(id)
    await rm(this.#app.storage.agentFolder(id), { recursive: true, force: true })
  }

  /** Saves the sessions that nobody opens too, from now on. */
  start() {
    const sweep = () => void this.#sweep().catch((error: unknown) => this.#closed || this.#app.log.warn(error))
    this.#timer = setInterval(sweep, SWEEP_MS).unref()
    sweep()
  }

  async close() {
    this.#closed = true
    clearInterval(this.#timer)
    await this.#jobs.drain()
  }

  async #sweep() {
    /** The ids that each agent still has a record of. */
    const recorded = new Map<string, Set<string>>()
    for (const { id } of await this.#app.storage.sessions.marks()) {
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
    const { session, forkOf } = await this.#app.lifecycle.view(id)
    const { agent, agentSessionId = forkOf } = session
    if (session.machine !== this.#app.machine) return undefined
    return agentSessionId !== undefined && this.#sources.catchesUp(agent) ? { agent, agentSessionId } : undefined
  }

  /** Never rejects: without its copy a session still works, and an agent that cannot resume says so itself. */
  async #run(id: string, job: Job) {
    if (this.#closed) return
    const { storage, log } = this.#app
    await this.#jobs.run(id, async () => {
      try {
        const record = await this.#recordOf(id)
        if (record) await job(await this.#sources.open(record.agent), record.agentSessionId, storage.agentFolder(id))
        this.#failing.delete(id)
      } catch (error) {
        if (this.#failing.has(id) || (error instanceof Refusal && error.code === 'session_not_found')) return
        this.#failing.add(id)
        log.warn(error, `The agent's record of session ${id} could not be copied`)
      }
    })
  }
}
