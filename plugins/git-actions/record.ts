// What a session stores about its git actions. It commits with the session, and is deleted with it.
import type { GitAction, GitFailure, GitResult } from '../../schemas/git.ts'
import type { SessionEdit, SessionView } from '../session-lifecycle/index.ts'

/** Stored before git starts. One that is found at start-up is run again. */
export interface Pending {
  action: GitAction
  by: string
  base: string
  expected: { branch: string; head?: string }
}

export interface Outcome {
  id: string
  at: number
  /** The commit that the action began at. */
  head?: string
  result?: GitResult
  failure?: GitFailure & { statusCode: number; retry?: true }
}

interface GitRecord {
  pending?: Pending
  /** Only the newest is kept whole. Of earlier ones the log knows the ids. */
  last?: Outcome
  /** A fingerprint of the files that the last commit left out. Until they change, they hold up no step. */
  leftOut?: string
}

export const recordOf = ({ extensions }: SessionView) => (extensions?.git ?? {}) as GitRecord
export const updateRecord = (edit: SessionEdit, fields: GitRecord) =>
  edit.setExtensionState('git', { ...recordOf(edit.view), ...fields })

/** These read or write the folder's files, so they never run beside a turn. */
export const usesFiles = ({ action }: GitAction) => action !== 'push' && action !== 'pull_request'
