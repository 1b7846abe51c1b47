import type { PastEvent } from '../../../../schemas/external-sessions.ts'
import { openUserFile } from '../../../../lib/node/own-files.ts'
import { chunksOf, using } from './lines.ts'
import { Rows } from './rows.ts'
import type { FileRow } from './words.ts'

/** Enough to reach past an image or two. */
const TAIL_BYTES = 2 * 1024 * 1024

/** The events at the end of a session's file. The line that is cut reads as a broken one, and is skipped like any other. */
export const newestEvents = (path: string) =>
  using(openUserFile(path), async (file, size) => {
    const rows = new Rows()
    const events: PastEvent[] = []
    for await (const lines of chunksOf(file, Math.max(0, size - TAIL_BYTES), size))
      for (const { row } of lines) if (row) events.push(...(rows.read(row as FileRow) ?? []))
    return events
  })
