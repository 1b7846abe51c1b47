import type { GitAction, GitResult } from '../../../schemas/git.ts'
import { commit } from './commit.ts'
import { branchChanged, GitRefusal, unfinished } from './errors.ts'
import { mergeLocally, update } from './merge.ts'
import { mergePullRequest, openPullRequest } from './pull-request.ts'
import { push } from './push.ts'
import { branchOf, checkBranchName, commitOf, operationOf, type GitFolder } from './repository.ts'
import { checkSettings } from './trust.ts'
import { withWriteLock } from './write-lock.ts'

export interface ActionOptions {
  signal?: AbortSignal
  /** Where the folder was when the user asked. With these, a late retry cannot push or merge work that came after. */
  expected?: { branch: string; head?: string }
}

/**
 * Store the action and `expected` before calling this, and the outcome after. If there is no outcome after a crash,
 * call it again with the same values: it finishes the action, or finds it done.
 */
export function runAction(
  folder: GitFolder,
  action: GitAction,
  { signal, expected }: ActionOptions = {},
): Promise<GitResult> {
  return withWriteLock(
    folder,
    async (repository) => {
      await checkSettings(repository)
      const [branch, head] = await Promise.all([branchOf(repository), commitOf(repository, 'HEAD')])
      const operation = operationOf(repository)
      if (operation && (!branch || action.action !== 'commit')) throw unfinished(operation, repository.top)
      if (!branch)
        throw new GitRefusal('detached_head', 'This folder is on no branch. Make one with `git switch -c NAME`.')
      checkBranchName(branch)
      // A commit or an update moves the head itself.
      const moved = expected?.head && expected.head !== head && !['commit', 'update'].includes(action.action)
      if (moved || (expected && expected.branch !== branch)) throw branchChanged()
      if (action.action === 'commit') return commit(repository, branch, action, signal)
      if (!head) throw new GitRefusal('no_commit', 'This branch has no commit yet.')
      if (action.action === 'push') return push(repository, branch, head, signal)
      if (action.action === 'update') return update(repository, branch, head, signal)
      if (branch === folder.base)
        throw new GitRefusal('on_base', `This folder is on ${branch} itself. Push it instead.`)
      if (action.action === 'pull_request') return openPullRequest(repository, branch, head, action, signal)
      const onForge = action.local ? undefined : await mergePullRequest(repository, branch, head, action, signal)
      return onForge ?? mergeLocally(repository, branch, head, signal)
    },
    signal,
  )
}
