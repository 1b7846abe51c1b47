// Finds turns and rewinds in a log. Their events hold the ids of their snapshots, so there is no second record.
import { isPrompt } from '../../lib/turns.ts'
import type { LogReader } from '../transcript-storage/index.ts'

/** The first position of the turn that holds `pos`. Undefined between turns. */
export async function startOfTurn(log: LogReader, id: string, pos: number) {
  for await (const event of log.events(id, { from: pos, to: 1, backwards: true })) {
    if (isPrompt(event)) return event.pos
    if (event.type === 'turn_start') return isPrompt(await log.event(id, event.pos - 1)) ? event.pos - 1 : event.pos
    if (event.type === 'rewound' || (event.type === 'turn_end' && event.pos < pos)) break
  }
  return undefined
}

/** The checkpoint of each turn and each rewind of files from `from` on. A turn that ran elsewhere gives undefined. */
export async function* checkpointsFrom(log: LogReader, { id, head }: { id: string; head: number }, from: number) {
  for await (const logged of log.events(id, { from, to: head })) {
    if (logged.type !== 'turn_end' && !(logged.type === 'rewound' && logged.checkpoint)) continue
    yield ((await log.whole(id, logged)) as typeof logged).checkpoint
  }
}
