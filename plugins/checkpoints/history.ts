// Finds turns and rewinds in a log. Their events hold the ids of their snapshots, so there is no second record.
import { setImmediate as nextTick } from 'node:timers/promises'
import { isPrompt } from '../../lib/turns.ts'
import { parseEntry, type LogReader } from '../transcript-storage/index.ts'

const PAGE_BYTES = 64 * 1024

/** The events from one position to another, in either direction. Other work runs between pages. */
export async function* eventsBetween(log: LogReader, id: string, from: number, to: number) {
  const step = to < from ? -1 : 1
  while (from !== to + step) {
    const page = await log.read(id, { from, to, bytes: PAGE_BYTES })
    if (page.length === 0) return
    for (const entry of page) yield parseEntry(entry)
    from += step * page.length
    await nextTick()
  }
}

/** The first position of the turn that holds `pos`. Undefined between turns. */
export async function startOfTurn(log: LogReader, id: string, pos: number) {
  for await (const event of eventsBetween(log, id, pos, 1)) {
    if (isPrompt(event)) return event.pos
    if (event.type === 'turn_start') return isPrompt(await log.event(id, event.pos - 1)) ? event.pos - 1 : event.pos
    if (event.type === 'rewound' || (event.type === 'turn_end' && event.pos < pos)) break
  }
  return undefined
}

/** The checkpoint of each turn and each rewind of files from `from` on. A turn that ran elsewhere gives undefined. */
export async function* checkpointsFrom(log: LogReader, { id, head }: { id: string; head: number }, from: number) {
  if (from > head) return
  for await (const logged of eventsBetween(log, id, from, head)) {
    if (logged.type !== 'turn_end' && !(logged.type === 'rewound' && logged.checkpoint)) continue
    yield ((await log.whole(id, logged)) as typeof logged).checkpoint
  }
}
