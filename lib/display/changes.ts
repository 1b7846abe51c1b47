// The wording of a list of changes, for the app and the command line.
import type { Changes } from '../../schemas/review.ts'
import { t } from '../i18n/index.ts'

const reasons = (): Partial<Record<string, string>> => ({
  too_large: t('Too large'),
  ignored: t('Ignored by git'),
  dependencies: t('Dependencies'),
  repository: t('Belongs to another repository'),
  special: t('A pipe, socket or device'),
  unreadable: t('Could not be read'),
  worktree: t('A worktree outside this folder'),
})

export const whyLeftOut = (reason: string) => reasons()[reason] ?? t('Not compared')

/** What to call an empty list. It is "No changes" only if every file was compared. */
export function noChanges({ leftOut, merged, exact }: Changes) {
  if (merged) return t('Only merged changes')
  return leftOut?.length || !exact ? t('Nothing changed in the files that were compared') : t('No changes')
}

export const mergedNote = (merged: number) =>
  t('Not listed: {count, plural, one {# file} other {# files}} that only commits from another branch changed.', {
    count: merged,
  })
