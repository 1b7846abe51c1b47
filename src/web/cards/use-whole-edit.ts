import type { LoggedEvent } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { useLoad } from '../ui/async.ts'

const FETCHED_TO_COUNT = 256_000

/** A shortened edit has no line count, so it is fetched whole if that is cheap. Opening the card shows any failure. */
export function useWholeEdit({ conversation }: ChatContext, edit: LoggedEvent | undefined) {
  const full = edit?.full
  const wanted = full && !full.missing && full.bytes <= FETCHED_TO_COUNT
  useLoad(() => (wanted ? conversation.loadWhole(edit) : undefined), [wanted, full?.blob])
}
