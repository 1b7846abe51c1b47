// Keeps `Session.changes` current, so that listing sessions compares nothing.
import type { FastifyInstance } from 'fastify'
import type { Checkpoint } from '../../schemas/checkpoints.ts'
import type { Session } from '../../schemas/session.ts'
import { KeyedQueue } from '../../lib/queues.ts'
import type { Reviews } from './reviews.ts'

export function keepSizeOfChanges({ lifecycle, checkpoints, log }: FastifyInstance, reviews: () => Promise<Reviews>) {
  const jobs = new KeyedQueue<string>()

  async function measure(session: Session, { before, after, files = 0, added, removed }: Checkpoint) {
    const start = await checkpoints.start(session)
    if (!start || !after) return undefined
    const size = start === before ? { files, added, removed } : await (await reviews()).total({ before: start, after })
    return size.files > 0 ? size : undefined
  }

  async function update(session: Session, checkpoint: Checkpoint) {
    // No figure is better than an old one.
    const changes = await measure(session, checkpoint).catch(() => undefined)
    if (lifecycle.closing || JSON.stringify(changes) === JSON.stringify((await lifecycle.get(session.id)).changes))
      return
    await (await lifecycle.open(session.id)).change((edit) => void (edit.session.changes = changes))
  }

  // After the commit, so that no turn's end waits for it.
  lifecycle.on('changed', ({ session, events }) => {
    const checkpoint = events.flatMap((event) => ('checkpoint' in event && event.checkpoint) || []).at(-1)
    if (!checkpoint || checkpoint.files === 0 || (checkpoint.problem && !session.changes)) return
    jobs.run(session.id, () => update(session, checkpoint)).catch((error: unknown) => log.debug(error))
  })
}
