// The conversation as it stood at one point of a log, without the turns that had been abandoned by then.
import type { LoggedEvent } from '../../schemas/events.ts'
import { abandonedRanges, isAbandoned, Visibility, type Rewind } from '../../lib/visibility.ts'
import { timeOf } from '../../lib/turns.ts'
import { parseEntry, type LogReader } from '../transcript-storage/index.ts'

const PAGE_BYTES = 256 * 1024

/** Reads a log, up to `head`, to find what was kept just before the position `before`. */
export async function keptBefore(log: LogReader, { id, head }: { id: string; head: number }, before: number) {
  const rewinds: Rewind[] = []
  const visibility = new Visibility()
  /** When each event happened, made to ascend. The log's first event is older than an import's, so it has no time. */
  const times = [0]
  for await (const entries of log.scan(id, { from: 1, to: head, bytes: PAGE_BYTES })) {
    for (const event of entries.map(parseEntry)) {
      if (event.type === 'rewound') rewinds.push(event)
      if (event.pos < before) visibility.add(event)
      if (event.pos > 1) times.push(Math.max(timeOf(event), times.at(-1)!))
    }
  }
  const abandoned = abandonedRanges(rewinds, before)
  const has = (pos: number) => pos < before && !isAbandoned(abandoned, pos)

  return {
    has,
    async *pages(): AsyncGenerator<LoggedEvent[]> {
      for await (const entries of log.scan(id, { from: 1, to: Math.min(head, before - 1), bytes: PAGE_BYTES }))
        yield entries.map(parseEntry).filter((event) => has(event.pos) && visibility.shows(event))
    },
    /** The newest position that the log had at a time. */
    positionAt(time: number) {
      let [low, high] = [0, times.length]
      while (low < high) {
        const middle = (low + high) >> 1
        if (times[middle]! <= time) low = middle + 1
        else high = middle
      }
      return low
    },
  }
}
export type Kept = Awaited<ReturnType<typeof keptBefore>>
