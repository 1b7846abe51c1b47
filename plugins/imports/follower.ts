import type { FastifyInstance } from 'fastify'
import { KeyedQueue } from '../../lib/queues.ts'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import { catchUp, othersAmong } from './catch-up.ts'
import type { Copies } from './copies.ts'
import type { Sources } from './sources.ts'

const TICK_MS = 700

/** Keeps the sessions that are in use in step with what other programs do to them. */
export function followSessions({ storage, log }: FastifyInstance, sources: Sources, copies: Copies) {
  /** In the order in which they are next looked at. */
  const followed = new Set<SessionHandle>()
  const syncs = new KeyedQueue<SessionHandle>()
  /** A session that a terminal has open stays in use, so that the session list follows it too. */
  const kept = new Map<SessionHandle, () => void>()
  const failing = new WeakSet<SessionHandle>()
  let timer: NodeJS.Timeout | undefined

  /** Resolves when all that was written before this call is in the log. */
  async function sync(live: SessionHandle) {
    const release = live.hold()
    try {
      await syncs.run(live, async () => {
        if (!sources.mayHaveMore(live.session)) return
        // A first copy is of the whole record, so it is made while that is read.
        if (live.session.importing !== undefined) void copies.save(live.session.id)
        await catchUp(storage, await sources.open(live.session.agent), live)
        await copies.save(live.session.id)
      })
    } finally {
      keep(live, !!live.session.openInTerminal && followed.has(live))
      release()
    }
  }

  /** Polls for the session's changes until the result is called. */
  function follow(live: SessionHandle) {
    followed.add(live)
    const { id, agentSessionId, importing } = live.session
    // The copy may have a terminal's turns that the log lacks.
    if ((agentSessionId ?? live.view.forkOf) !== undefined || importing !== undefined)
      void copies.restore(id).then(() => followed.has(live) && syncInBackground(live))
    schedule()
    return () => {
      followed.delete(live)
      keep(live, false)
    }
  }

  function keep(live: SessionHandle, wanted: boolean) {
    if (wanted === kept.has(live)) return
    if (wanted) return void kept.set(live, live.hold())
    kept.get(live)?.()
    kept.delete(live)
  }

  function syncInBackground(live: SessionHandle) {
    if (syncs.isBusy(live)) return
    sync(live).then(
      () => failing.delete(live),
      (error: unknown) => {
        if (followed.has(live) && !failing.has(live))
          log.warn(error, `Session ${live.session.id} could not be caught up`)
        failing.add(live)
      },
    )
  }

  function schedule() {
    if (timer || followed.size === 0) return
    timer = setTimeout(() => {
      void tick()
        .catch((error: unknown) => log.debug(error))
        .finally(() => {
          timer = undefined
          schedule()
        })
    }, TICK_MS).unref()
  }

  /** Syncs what a terminal has or had open, and one other session in turn, in case a program came and went unseen. */
  async function tick() {
    for (const agent of new Set([...followed].map(({ session }) => session.agent))) {
      if (!sources.catchesUp(agent)) continue
      const external = await sources.open(agent)
      const holders = (await external.holders?.()) ?? []
      let spare = 1
      for (const live of Array.from(followed)) {
        const { session, hasAgent } = live.view
        if (session.agent !== agent || session.agentSessionId === undefined) continue
        const open = session.openInTerminal || othersAmong(holders, session.agentSessionId, hasAgent).length > 0
        if (!open && spare-- <= 0) continue
        followed.delete(live)
        followed.add(live)
        syncInBackground(live)
      }
    }
  }

  return { sync, follow }
}
export type Follower = ReturnType<typeof followSessions>
