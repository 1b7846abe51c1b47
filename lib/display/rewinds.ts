import type { Rewound } from '../../schemas/events.ts'
import { t } from '../i18n/index.ts'
import { safeLine } from '../safe-text.ts'

/** What a rewind left as it was, though the user may have expected it to go back. */
export function rewindWarnings({ unrestored, skipped, uncovered, headMoved }: Partial<Rewound>) {
  const stayed = [...(unrestored ?? []), ...(skipped ?? []).map(({ path }) => path)]
  return [
    stayed.length > 0 && t('Not restored: {paths}.', { paths: stayed.map(safeLine).join(', ') }),
    uncovered &&
      t('The changes of {count, plural, one {# turn} other {# turns}} with no checkpoint stay.', { count: uncovered }),
    headMoved && t('Commits made meanwhile stay.'),
  ].filter((warning) => typeof warning === 'string')
}
