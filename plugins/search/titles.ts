import type { StorageReader } from '../transcript-storage/index.ts'
import type { Hit } from './find.ts'
import { snippetOf } from './snippet.ts'
import { tidy } from './text.ts'

/** The serial in a cursor that is still among the titles. No session has it. */
export const AMONG_TITLES = 0

/**
 * The sessions whose title has the phrase, as results at their first event. Titles change, so they are not indexed.
 * Most repeat the first message: a session that `isFoundInside` has a better result, and is left out.
 */
export async function findTitles(
  titles: Awaited<ReturnType<StorageReader['sessions']['titles']>>,
  phrase: string,
  limit: number,
  isFoundInside: (serial: number) => Promise<boolean>,
) {
  const hits: Hit[] = []
  for (const { id, serial, title, updatedAt } of titles) {
    const found = snippetOf(tidy(title), [phrase])
    if (!found || (await isFoundInside(serial))) continue
    const result = { sessionId: id, pos: 1, type: 'title', ts: updatedAt, ...found }
    if (hits.push({ result, after: { serial: AMONG_TITLES, number: serial, taken: 0 } }) === limit) break
  }
  return hits
}
