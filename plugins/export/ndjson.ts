import { createReadStream } from 'node:fs'
import type { Session } from '../../schemas/session.ts'
import { toJson } from '../../lib/text.ts'
import { parseEntry, markMissing, type Storage } from '../transcript-storage/index.ts'
import { pagesOf } from './pages.ts'

const NEWLINE = Buffer.from('\n')

/** Every event on a line of its own, as it was before it was shortened, unless the rest is missing. */
export default async function* ndjson(storage: Storage, session: Session) {
  for await (const entries of pagesOf(storage, session)) {
    const lines: Buffer[] = []
    for (const entry of entries) {
      const event = entry.includes('"full":') ? parseEntry(entry) : undefined
      if (!event?.full) {
        lines.push(entry, NEWLINE)
        continue
      }
      if (!storage.blobs.has(session.id, event.full)) {
        lines.push(Buffer.from(toJson(markMissing(event))), NEWLINE)
        continue
      }
      yield Buffer.concat(lines.splice(0))
      // The blob is passed on unread, but for its closing brace: a stamp came later, so only the log has it.
      yield* createReadStream(storage.blobs.path(session.id, event.full.blob), { end: event.full.bytes - 2 })
      yield 'stamp' in event ? `,"stamp":${toJson(event.stamp)}}\n` : '}\n'
    }
    yield Buffer.concat(lines)
  }
}
