import type { AttachQuery } from '../../schemas/http.ts'
import { deltasOf } from '../../lib/drafts.ts'
import { pinsBefore } from '../../lib/pins.ts'
import type { Snapshot } from '../session-lifecycle/index.ts'
import { toJson } from '../../lib/text.ts'
import type { LogReader } from '../transcript-storage/index.ts'
import { Chunker, type Envelope } from './chunker.ts'

/** Where the unbroken run starts. It resumes only from an event that the log provably has. */
async function plan(log: LogReader, { id, head }: Snapshot['session'], { after, tail: bytes = Infinity }: AttachQuery) {
  const [pos = 0, ts] = after?.split('-').map(Number) ?? []
  const known = pos >= 1 && pos <= head && (await log.event(id, pos))?.ts === ts
  if (known && pos === head) return { oldest: head + 1, resumed: true }
  const oldest = await log.reach(id, { from: head, to: known ? pos + 1 : 1, bytes })
  return { oldest, resumed: known && oldest === pos + 1 }
}

/** The envelopes that restore `state`. The log is read as they are taken, so a slow reader holds only one. */
export async function* replay(log: LogReader, state: Snapshot, query: AttachQuery): AsyncGenerator<Envelope> {
  const { session } = state
  const { oldest, resumed } = await plan(log, session, query)
  const { pins, truncated } = resumed ? { pins: [], truncated: false } : pinsBefore(state.work, oldest)
  const chunker = new Chunker({ truncated, running: session.running, oldest, resumed }, session)

  function* pack(events: Iterable<Uint8Array>) {
    for (const event of events) {
      const envelope = chunker.add(event)
      if (envelope) yield envelope
    }
  }

  for (const pos of pins) yield* pack(await log.read(session.id, { from: pos, to: pos, bytes: 0 }))
  const run = { from: oldest, to: session.head, bytes: chunker.capacity }
  for await (const page of query.whole ? log.wholePages(session.id, run) : log.pages(session.id, run)) yield* pack(page)
  for (const draft of state.drafts) for (const delta of deltasOf(draft)) yield* pack([Buffer.from(toJson(delta))])
  yield chunker.finish()
}
