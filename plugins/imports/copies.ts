import type { FastifyInstance } from 'fastify'
import { rm } from 'node:fs/promises'
import { setImmediate as nextTick } from 'node:timers/promises'
import { KeyedQueue } from '../../lib/queues.ts'
import { isSessionGone } from '../../lib/refusal.ts'
import type { ExternalSessions } from '../../schemas/external-sessions.ts'
import type { Sources } from './sources.ts'

/** Well within a day, which is the soonest that Claude Code deletes a session. */
const SWEEP_MS = 6 * 3600_000

type Job = (external: ExternalSessions, agentSessionId: string, folder: string) => Promise<void> | undefined

/** Keeps a copy of the agent's own record with each session, so that it resumes after the agent has lost that record. */
export function keepCopies({ lifecycle, storage, log, machine }: FastifyInstance, sources: Sources) {
  const jobs = new KeyedQueue<string>()
  const failing = new Set<string>()
  let timer: NodeJS.Timeout | undefined
  let closed = false

  const save = (id: string) => run(id, (external, ...args) => external.save?.(...args))
  const restore = (id: string) => run(id, (external, ...args) => external.restore?.(...args))

  /** Before any program resumes the session. */
  function prepare(id: string) {
    return run(id, async (external, agentSessionId, folder) => {
      await external.restore?.(agentSessionId, folder)
      await external.renew?.(agentSessionId)
    })
  }

  /** A save that was under way at a deletion may have made the session's folder again. */
  async function deleted(id: string) {
    await jobs.run(id, () => {})
    failing.delete(id)
    await rm(storage.agentFolder(id), { recursive: true, force: true })
  }

  /** Saves the sessions that nobody opens too, from now on. */
  function start() {
    const sweepNow = () => void sweep().catch((error: unknown) => closed || log.warn(error))
    timer = setInterval(sweepNow, SWEEP_MS).unref()
    sweepNow()
  }

  async function close() {
    closed = true
    clearInterval(timer)
    await jobs.drain()
  }

  async function sweep() {
    /** The ids that each agent still has a record of. */
    const recorded = new Map<string, Set<string>>()
    for (const { id } of await storage.sessions.marks()) {
      await nextTick()
      if (closed) return
      const { agent, agentSessionId } = (await recordOf(id).catch(() => undefined)) ?? {}
      if (!agent || !agentSessionId) continue
      if (!recorded.has(agent)) {
        const listed = await (await sources.open(agent)).list()
        recorded.set(agent, new Set(listed.map((each) => each.agentSessionId)))
      }
      if (recorded.get(agent)?.has(agentSessionId)) await save(id)
    }
  }

  async function recordOf(id: string) {
    const { session, forkOf } = await lifecycle.view(id)
    const { agent, agentSessionId = forkOf } = session
    if (session.machine !== machine) return undefined
    return agentSessionId !== undefined && sources.catchesUp(agent) ? { agent, agentSessionId } : undefined
  }

  /** Never rejects: without its copy a session still works, and an agent that cannot resume says so itself. */
  async function run(id: string, job: Job) {
    if (closed) return
    await jobs.run(id, async () => {
      try {
        const record = await recordOf(id)
        if (record) await job(await sources.open(record.agent), record.agentSessionId, storage.agentFolder(id))
        failing.delete(id)
      } catch (error) {
        if (failing.has(id) || isSessionGone(error)) return
        failing.add(id)
        log.warn(error, `The agent's record of session ${id} could not be copied`)
      }
    })
  }

  return { save, restore, prepare, deleted, start, close }
}
export type Copies = ReturnType<typeof keepCopies>
