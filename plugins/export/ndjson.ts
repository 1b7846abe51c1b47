import type { Session } from '../../schemas/session.ts'
import { encodeLargeJson } from '../../lib/node/large-json.ts'
import { parseEntry, type StorageReader } from '../transcript-storage/index.ts'

const NEWLINE = Buffer.from('\n')

/** Every event on a line of its own, as it was before it was shortened, unless the rest is missing. */
export default async function* ndjson({ log, blobs }: StorageReader, session: Session) {
  for await (const entries of log.scan(session.id, { from: 1, to: session.head })) {
    const lines: Uint8Array[] = []
    for (const entry of entries) {
      const event = parseEntry(entry)
      if (event.full) {
        yield Buffer.concat(lines.splice(0))
        // A stamp came later, so the blob lacks it. Any other event is passed on unparsed.
        const isAsStored = !('stamp' in event) && (await blobs.has(session.id, event.full))
        const json = await (isAsStored
          ? blobs.content(session.id, event.full)
          : log.whole(session.id, event).then(encodeLargeJson))
        yield* json instanceof Uint8Array ? [json] : json
      } else lines.push(entry)
      lines.push(NEWLINE)
    }
    yield Buffer.concat(lines)
  }
}
