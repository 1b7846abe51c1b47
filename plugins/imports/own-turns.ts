// An agent's record can hold more of a turn that ran here than the log does: what it did just before a crash, and what
// it wrote afterwards to tidy up. That belongs to a turn which has ended, and must not be taken for a new one.
import type { LoggedEvent } from '../../schemas/events.ts'
import { parseEntry, type LogReader } from '../transcript-storage/index.ts'
import type { PastEvent } from '../../schemas/external-sessions.ts'

const PAGE_BYTES = 64 * 1024
/** The log shortens a long message, and an adapter may add to its end. */
const COMPARED_LENGTH = 200

interface OwnTurn {
  from: number
  to: number
  failed: boolean
  messages: { start: string; pos: number }[]
}

async function* backwards(log: LogReader, id: string, head: number): AsyncGenerator<LoggedEvent> {
  for (let from = head; from > 1;) {
    const page = await log.read(id, { from, to: 1, bytes: PAGE_BYTES })
    if (page.length === 0) return
    from -= page.length
    yield* page.map(parseEntry)
  }
}

/** The turns that ran here at the log's end, the newest first, back to a time. The last is there however old it is. */
export async function ownTurnsSince(log: LogReader, id: string, head: number, since: number) {
  const turns: OwnTurn[] = []
  for await (const event of backwards(log, id, head)) {
    const turn = turns.at(-1)
    if (event.type === 'turn_end') {
      if (event.at !== undefined) break
      turns.push({ from: event.ts, to: event.ts, failed: event.reason !== 'done', messages: [] })
      if (event.ts < since) break
    } else if (turn && event.type === 'turn_start') turn.from = event.ts
    else if (turn && event.type === 'user_message')
      turn.messages.push({ start: event.text.trim().slice(0, COMPARED_LENGTH), pos: event.pos })
  }
  return turns
}

const during = (turns: OwnTurn[], { at = Infinity }: PastEvent) =>
  turns.filter(({ from, to }) => from <= at && at <= to)

/** Where the log has this message already, if the agent died before it could tell its key. */
export function positionOf(turns: OwnTurn[], event: PastEvent) {
  if (event.type !== 'user_message') return undefined
  const messages = during(turns, event).flatMap((turn) => turn.messages)
  return messages.find(({ start }) => event.text.trim().startsWith(start))?.pos
}

/** An agent can outlast the recorded end of its turn by a moment, so all that follows a failed turn counts. */
export const isLeftover = (turns: OwnTurn[], event: PastEvent) => !!turns[0]?.failed || during(turns, event).length > 0
