// A viewer's way to the log and to blobs: redacted, and paced.
import { Readable } from 'node:stream'
import type { Credential } from '../access/index.ts'
import { parseEntry, type LogReader } from '../transcript-storage/index.ts'
import { pace } from './pace.ts'
import { needsRedacting, redactEntry } from './redact.ts'

/** What it takes to send a log to a client. */
export type VisibleLog = Pick<LogReader, 'read' | 'pages' | 'scan' | 'wholePages' | 'event' | 'count' | 'reach'>

async function redactPage(id: string, entries: Uint8Array[]) {
  await pace(entries.reduce((sum, { length }) => sum + length, 0))
  return entries.map((entry) => redactEntry(entry, id))
}

async function* redactPages(id: string, pages: AsyncIterable<Uint8Array[]>) {
  for await (const page of pages) yield await redactPage(id, page)
}

/** The log as this caller may read it. */
export function logSeenBy({ scope }: Credential, log: LogReader): VisibleLog {
  if (scope !== 'share') return log
  const read: VisibleLog['read'] = async (id, span) => redactPage(id, await log.read(id, span))
  return {
    read,
    event: async (id, pos) => (await read(id, { from: pos, to: pos, bytes: 0 })).map(parseEntry)[0],
    pages: (id, walk) => redactPages(id, log.pages(id, walk)),
    scan: (id, walk) => redactPages(id, log.scan(id, walk)),
    wholePages: (id, span) => redactPages(id, log.wholePages(id, span)),
    count: (id, span) => log.count(id, span),
    reach: (id, span) => log.reach(id, span),
  }
}

async function* redactBlob(id: string, pieces: AsyncIterable<Uint8Array> | Uint8Array[]) {
  let isEvent: boolean | undefined
  const held: Uint8Array[] = []
  for await (const piece of pieces) {
    await pace(piece.length)
    if ((isEvent ??= needsRedacting(piece))) held.push(piece)
    else yield piece
  }
  if (!isEvent) return
  const whole = Buffer.concat(held)
  try {
    yield redactEntry(whole, id)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    // It is an attachment that only begins like an event.
    yield whole
  }
}

/** A blob for a viewer. The whole of a shortened event is redacted as the log is, so its length is not known ahead. */
export const blobForViewer = (id: string, content: Uint8Array | Readable) =>
  Readable.from(redactBlob(id, content instanceof Uint8Array ? [content] : content), { objectMode: false })
