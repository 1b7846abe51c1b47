import type { Rewound } from '../../schemas/events.ts'
import { safeLine } from '../safe-text.ts'
import { count } from './format.ts'

/** What a rewind left as it was, though the user may have expected it to go back. */
export function rewindWarnings({ unrestored, skipped, uncovered, headMoved }: Partial<Rewound>) {
  const stayed = [...(unrestored ?? []), ...(skipped ?? []).map(({ path }) => path)]
  return [
    stayed.length > 0 && `Not restored: ${stayed.map(safeLine).join(', ')}.`,
    uncovered && `The changes of ${count(uncovered, 'turn')} with no checkpoint stay.`,
    headMoved && 'Commits made meanwhile stay.',
  ].filter((warning) => typeof warning === 'string')
}
