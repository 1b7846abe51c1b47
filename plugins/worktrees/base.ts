// Where a worktree starts.
import type { NewEvent } from '../../schemas/events.ts'
import { fetchBase } from '../../lib/node/git-actions/index.ts'
import type { Repository } from '../../lib/node/git-actions/repository.ts'
import type { Git } from '../../lib/node/git.ts'
import { notice } from '../../lib/notices.ts'
import { gitOutput } from './record.ts'

/** Local and remote branches, those with the newest commits first. `name` leaves the remote out. */
export async function listBranches(git: Git) {
  const refs = await gitOutput(
    git,
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(objectname) %(refname)',
    'refs/heads',
    'refs/remotes',
  )
  return refs.split('\n').flatMap((line) => {
    const [commit = '', ref = ''] = line.split(' ')
    const name = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1]
    return name && name !== 'HEAD' ? { ref, name, commit } : []
  })
}

export type Branches = Awaited<ReturnType<typeof listBranches>>

/** `origin/main` means `main`, unless a branch has that very name. */
export function plainName(base: string, branches: Branches) {
  if (branches.some(({ name }) => name === base)) return base
  return branches.find(({ ref }) => ref === `refs/remotes/${base}`)?.name ?? base
}

/**
 * The remote's newest commit, unless the local branch has that and more. If each has commits that the other lacks, a
 * base that was `chosen` is the remote's, and one that was not stays where the user is.
 */
export async function freshBase(folder: Repository, branches: Branches, chosen: boolean, signal: AbortSignal) {
  const { commit, problem } = await fetchBase(folder, { signal })
  const local = branches.find(({ ref }) => ref === `refs/heads/${folder.base}`)?.commit
  const notices: NewEvent<'notice'>[] = problem
    ? [notice('base_not_fetched', { base: folder.base, detail: problem })]
    : []
  if (!local || local === commit) return { commit, notices }
  const shared = await folder.ask('merge-base', local, commit)
  return { commit: shared === commit || (shared !== local && !chosen) ? local : commit, notices }
}
