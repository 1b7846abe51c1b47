import { existsSync } from 'node:fs'
import { messageOf } from '../../../lib/text.ts'
import type { AgentOutput } from '../../../plugins/session-lifecycle/index.ts'
import type { TextDelta } from '../../../schemas/frames.ts'
import type { KeeperEntry } from '../../../schemas/keeper.ts'
import type { Exited } from '../../agents/adapter.ts'
import { draftsAfter } from '../drafts.ts'
import type { KeeperFiles } from '../files.ts'
import { appendToJournal, readJournal } from '../journal.ts'
import { toLine } from '../lines.ts'

const BATCH_SIZE = 256 * 1024

/** Makes the event for a keeper that died without an `exited` event, given any error in writing that event to its journal. */
export type Death = (writeError?: string) => Exited

export function addToBatch(batch: AgentOutput, entry: KeeperEntry) {
  batch.seq = entry.seq
  if (entry.type === 'event') batch.events.push(entry.event)
  else if (entry.type === 'handed') batch.handed.push(entry.id)
}

/**
 * What a keeper that is gone left in its journal after `seq`: at least one batch, and the drafts as they stood before.
 * If the journal was never finished, the last batch ends with `death`, where one is given.
 */
export async function recoverJournal(files: KeeperFiles, seq: number, death?: Death) {
  const lines = await readJournal(files.journal)
  const entries = new Map<number, { entry: KeeperEntry; size: number }>()
  let drafts: TextDelta[] = []
  let confirmed = 0
  for (const { message, size } of lines) {
    // A prompt can be there twice, once by itself and once in the spool.
    if (message.type === 'event' || message.type === 'handed') entries.set(message.seq, { entry: message, size })
    if (message.type !== 'welcome') continue
    drafts = message.drafts
    confirmed = message.seq
  }

  let batch: AgentOutput = { seq: Math.max(seq, confirmed), events: [], handed: [] }
  let filled = 0
  const batches = [batch]
  for (const { entry, size } of [...entries.values()].sort((a, b) => a.entry.seq - b.entry.seq)) {
    if (entry.seq <= seq && entry.type === 'event') drafts = draftsAfter(drafts, entry.event)
    if (entry.seq <= Math.max(seq, confirmed)) continue
    if (filled > 0 && filled + size > BATCH_SIZE) {
      batches.push((batch = { seq: entry.seq, events: [], handed: [] }))
      filled = 0
    }
    addToBatch(batch, entry)
    filled += size
  }

  const finished = lines.some(({ message }) => message.type === 'end') || batch.events.at(-1)?.type === 'exited'
  if (death && !finished) addToBatch(batch, recordDeath(files, batch.seq + 1, death))
  return { batches, drafts }
}

/** Finishes the journal for the keeper, so that a server which reads it again does not report the death twice. */
function recordDeath(files: KeeperFiles, seq: number, death: Death): KeeperEntry {
  const entry = { type: 'event', seq, event: death() } as const
  try {
    if (existsSync(files.record)) appendToJournal(files.journal, [toLine(entry), toLine({ type: 'end' })])
    return entry
  } catch (error) {
    if (entry.event.text.includes(messageOf(error))) return entry
    // This may be the very cause, which the keeper then had no way to log.
    return { ...entry, event: death(messageOf(error)) }
  }
}
