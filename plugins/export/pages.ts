import { setImmediate as nextTick } from 'node:timers/promises'
import type { Session } from '../../schemas/session.ts'
import type { LogReader } from '../transcript-storage/index.ts'

const PAGE_BYTES = 64 * 1024

/** The log up to the session's head, with a pause for other work after each page. */
export async function* pagesOf(log: LogReader, { id, head }: Session) {
  for await (const entries of log.pages(id, { from: 1, to: head, bytes: PAGE_BYTES })) {
    yield entries
    await nextTick()
  }
}
