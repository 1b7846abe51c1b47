import type { FastifyBaseLogger } from 'fastify'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { DraftDropped, TextDelta } from '../../schemas/frames.ts'
import type { AttachQuery } from '../../schemas/http.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { deltaOf, deltasOf } from '../../lib/drafts.ts'
import type { SessionFeed } from '../session-directory/index.ts'
import { differsBeyondHead, type LiveDraft, type Snapshot } from '../session-lifecycle/index.ts'
import { frame, type Peer } from '../sockets/index.ts'
import type { VisibleLog } from '../shares/index.ts'
import { pinsBefore } from '../../lib/pins.ts'
import { isFleetProblem } from '../../lib/refusal.ts'
import { toJson } from '../../lib/text.ts'
import { Chunker, type Envelope, type EnvelopeCache } from './chunker.ts'

/** Where the unbroken run starts. It resumes only from an event that the log provably has. */
async function plan(
  log: VisibleLog,
  { id, head }: Snapshot['session'],
  { after, tail: bytes = Infinity }: AttachQuery,
) {
  const [pos = 0, ts] = after?.split('-').map(Number) ?? []
  const known = pos >= 1 && pos <= head && (await log.event(id, pos))?.ts === ts
  if (known && pos === head) return { oldest: head + 1, resumed: true }
  const oldest = await log.reach(id, { from: head, to: known ? pos + 1 : 1, bytes })
  return { oldest, resumed: known && oldest === pos + 1 }
}

/** The envelopes that restore `state`. The log is read as they are taken, so a slow reader holds only one. */
async function* replay(log: VisibleLog, state: Snapshot, query: AttachQuery): AsyncGenerator<Envelope> {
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

interface ReplaySource {
  log: VisibleLog
  envelopes: EnvelopeCache
  logger: FastifyBaseLogger
}

const markOf = ({ life, resets }: LiveDraft, length: number) => ({ life, resets, length })

/** How much of each draft a client that has fallen behind already has, so that it is sent only the rest. */
class KnownDrafts {
  readonly #marks: Map<string, ReturnType<typeof markOf>>

  constructor(drafts: LiveDraft[]) {
    this.#marks = new Map(drafts.map((draft) => [draft.id, markOf(draft, draft.text.length)]))
  }

  nextDrop(): DraftDropped | undefined {
    for (const [id, { life }] of this.#marks) {
      if (life.dropped && this.#marks.delete(id)) return { type: 'draft_dropped', id }
    }
    return undefined
  }

  nextDelta(drafts: LiveDraft[]): TextDelta | undefined {
    for (const draft of drafts) {
      const mark = this.#marks.get(draft.id)
      const known = mark?.life === draft.life && mark.resets === draft.resets ? mark.length : undefined
      if (known === draft.text.length) continue
      const delta = deltaOf(draft, known ?? 0)
      this.#marks.set(draft.id, markOf(draft, (known ?? 0) + delta.text.length))
      return delta
    }
    return undefined
  }
}

/**
 * One client of one session. It is either caught up with the session, and gets the frames that everyone gets, or behind,
 * and then it is only a cursor that is moved on while its socket has room. Nothing is ever queued for it.
 */
export class Subscriber {
  readonly peer: Peer
  readonly #source: ReplaySource
  readonly #live: SessionFeed
  #caughtUp = false

  constructor(source: ReplaySource, live: SessionFeed, peer: Peer, query: AttachQuery) {
    this.#source = source
    this.#live = live
    this.peer = peer
    this.#closeOnError(this.#replay(live.state, query))
  }

  /** `frames` lead on from `before`. */
  deliver(frames: Uint8Array, before: Snapshot) {
    if (!this.#caughtUp) return
    if (!this.peer.full) return this.peer.write(frames)
    this.#caughtUp = false
    this.#closeOnError(this.#catchUp(before.session, new KnownDrafts(before.drafts)))
  }

  async #replay(state: Snapshot, query: AttachQuery) {
    const { log, envelopes } = this.#source
    const { inflates } = this.peer
    for await (const envelope of replay(log, state, query)) {
      this.peer.writeAll(await envelopes.frame(envelope, inflates))
      if (!(await this.peer.room())) return
    }
    return this.#catchUp(state.session, new KnownDrafts(state.drafts))
  }

  async #catchUp(shown: Session, known: KnownDrafts) {
    const { log } = this.#source
    let cursor = shown.head
    while (await this.peer.room()) {
      const { session, drafts } = this.#live.state
      const draftFrame = known.nextDrop() ?? (cursor === session.head && known.nextDelta(drafts))
      if (draftFrame) this.peer.send(draftFrame)
      else if (cursor < session.head) {
        const page = await log.read(session.id, { from: cursor + 1, to: session.head, bytes: MAX_FRAME_BYTES })
        this.peer.write(frame(page))
        cursor += page.length
        if (cursor < session.head) await nextTick()
      } else {
        if (differsBeyondHead(session, shown)) this.peer.send({ type: 'session_state', session })
        this.#caughtUp = true
        return
      }
    }
  }

  #closeOnError(feeding: Promise<void>) {
    feeding.catch((error: unknown) => {
      if (!this.peer.open) return
      // The fleet has logged its lost link once.
      if (!isFleetProblem(error)) this.#source.logger.error(error)
      this.peer.close(CLOSE_CODES.serverError, 'The transcript could not be read')
    })
  }
}
