// Where a worktree starts.
import type { NewEvent } from '../../schemas/events.ts'
import { fetchBase, type GitFolder } from '../../lib/node/git-actions/index.ts'
import type { Git } from '../../lib/node/git.ts'
import { notice } from '../../lib/notices.ts'
import { gitOutput } from './record.ts'

/** Local and remote branches, those with the newest commits first. `name` leaves the remote out. */
export async function listBranches(git: Git) {
  const refs = await gitOutput(
    git,
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(refname)',
    'refs/heads',
    'refs/remotes',
  )
  return refs.split('\n').flatMap((ref) => {
    const name = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1]
    return name && name !== 'HEAD' ? { ref, name } : []
  })
}

/** `origin/main` means `main`, unless a branch has that very name. */
export async function plainName(git: Git, base: string) {
  const branches = base.includes('/') ? await listBranches(git) : []
  if (branches.some(({ name }) => name === base)) return base
  return branches.find(({ ref }) => ref === `refs/remotes/${base}`)?.name ?? base
}

/**
 * The remote's newest commit, unless the local branch has that and more. If each has commits that the other lacks, a
 * base that was `chosen` is the remote's, and one that was not stays where the user is.
 */
export async function freshBase(git: Git, folder: GitFolder, chosen: boolean, signal: AbortSignal) {
  const [{ commit, problem }, local] = await Promise.all([
    fetchBase(folder, { signal }),
    gitOutput(git, 'for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads').then(
      (lines) =>
        lines
          .split('\n')
          .find((line) => line.endsWith(` refs/heads/${folder.base}`))
          ?.split(' ')[0],
    ),
  ])
  const notices: NewEvent<'notice'>[] = problem
    ? [notice('base_not_fetched', { base: folder.base, detail: problem })]
    : []
  if (!local || local === commit) return { commit, notices }
  const shared = await gitOutput(git, 'merge-base', local, commit)
  return { commit: shared === commit || (shared !== local && !chosen) ? local : commit, notices }
}
