// The wording of a list of changes, for the app and the command line.
import type { Changes } from '../../schemas/review.ts'
import { count } from './format.ts'

const REASONS: Partial<Record<string, string>> = {
  too_large: 'Too large',
  ignored: 'Ignored by git',
  dependencies: 'Dependencies',
  repository: 'Belongs to another repository',
  special: 'A pipe, socket or device',
  unreadable: 'Could not be read',
  worktree: 'A worktree outside this folder',
}

export const whyLeftOut = (reason: string) => REASONS[reason] ?? 'Not compared'

/** What to call an empty list. It is "No changes" only if every file was compared. */
export function noChanges({ leftOut, merged, exact }: Changes) {
  if (merged) return 'Only merged changes'
  return leftOut?.length || !exact ? 'Nothing changed in the files that were compared' : 'No changes'
}

export const mergedNote = (merged: number) =>
  `Not listed: ${count(merged, 'file')} that only commits from another branch changed.`
