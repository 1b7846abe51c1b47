// The rule behind the one button.
import type { GitAction, GitState } from '../schemas/git.ts'

/** An action, or something else to offer. `resolve` and `fix_checks` are for the agent. */
export type NextStep =
  | GitAction['action']
  | 'resolve'
  | 'fix_checks'
  | 'wait'
  | 'draft'
  | 'detached'
  | 'archive'
  | 'none'

/** `wait` is for running checks, and for a forge that has not answered. */
export function nextStep(state: GitState): NextStep {
  const { pullRequest, forge, operation } = state
  if (operation && operation !== 'merge') return 'resolve'
  if (state.detached) return 'detached'
  if (state.files.some(({ status }) => status === 'conflicted')) return 'resolve'
  if ((state.uncommitted > 0 && !state.leftOut) || operation) return 'commit'
  if (state.branch === state.base) return state.unpushed === 0 ? 'none' : state.behind > 0 ? 'update' : 'push'
  if (state.merged || (pullRequest?.state === 'merged' && pullRequest.head === state.head)) return 'archive'
  if (state.ahead === 0) return 'none'
  if (!state.remote) return 'merge'
  if (state.unpushed > 0 || !state.pushed) return 'push'
  if (pullRequest?.state !== 'open') {
    if (!forge || forge === 'unreachable') return 'wait'
    return forge === 'other' ? 'merge' : 'pull_request'
  }
  // Someone else has pushed, or the forge has yet to notice our push.
  if (pullRequest.head !== state.head || pullRequest.conflicts) return 'update'
  if (pullRequest.checks.some((check) => check.state === 'failed')) return 'fix_checks'
  if (pullRequest.checks.some((check) => check.state === 'pending')) return 'wait'
  return pullRequest.draft ? 'draft' : 'merge'
}
