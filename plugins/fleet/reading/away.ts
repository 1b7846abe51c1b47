// How a session looks while its machine is away. What it was doing may be long over, and nothing can be answered.
import type { Session } from '../../../schemas/session.ts'
import { toJson } from '../../../lib/text.ts'
import type { Snapshot } from '../../session-lifecycle/index.ts'
import { LogReader, parseEntry, type BlobReader, type Newest, type Span } from '../../transcript-storage/index.ts'

const ACTIVITY = [
  'background',
  'tasks',
  'continuing',
  'importing',
  'openInTerminal',
  'waitsInTerminal',
  'turnStartedAt',
] as const

export function asAway(session: Session): Session {
  const away: Session = { ...session, away: true, running: false, status: 'idle' }
  for (const field of ACTIVITY) delete away[field]
  return away
}

/**
 * The log for replays of such a session, if it has open approvals. Only a stamp makes every client take a card's buttons
 * away, so each has one with the outcome `away`. A client must not resume across that change, in either direction: this
 * log knows no event to resume from, and its last event is a millisecond late, so that no other log knows that one.
 */
export class AwayLog extends LogReader {
  readonly #log: LogReader
  readonly #state: Snapshot

  constructor(log: LogReader, blobs: BlobReader, state: Snapshot) {
    super(blobs)
    this.#log = log
    this.#state = state
  }

  async read(id: string, span: Span) {
    const { session, work } = this.#state
    return (await this.#log.read(id, span)).map((entry, i) => {
      const pos = span.from + (span.to < span.from ? -i : i)
      const isOpen = work.approvals.some((open) => open.pos === pos)
      if (!isOpen && pos !== session.head) return entry
      const { ts, ...event } = parseEntry(entry)
      const stamp = isOpen ? { outcome: 'away', ts: session.updatedAt } : undefined
      return Buffer.from(toJson({ stamp, ...event, ts: pos === session.head ? ts + 1 : ts }))
    })
  }

  count = (id: string, span: Span) => this.#log.count(id, span)
  messages = (id: string, which: Newest) => this.#log.messages(id, which)
  reach = (id: string, span: Span) => this.#log.reach(id, span)

  /** The whole form of a shortened event would have neither change. */
  override wholePages = (id: string, span: Span) => this.pages(id, span)
  override event = async () => undefined
}
