// A branch's state, from what is on this machine.
import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import type { GitState } from '../../../schemas/git.ts'
import { Refusal } from '../../refusal.ts'
import { digest } from './commit.ts'
import {
  branchOf,
  changedPaths,
  changesOf,
  commitOf,
  isSecret,
  openRepository,
  operationOf,
  remotesOf,
  savedLink,
  tracking,
  type GitFolder,
  type Repository,
} from './repository.ts'

const MAX_FILES = 500
/** How many of the base's commits to one of the branch's files are compared with the branch. */
const MAX_CANDIDATES = 50
const PATCH = [
  '--patch',
  '--unified=0',
  '--inter-hunk-context=0',
  '--full-index',
  '--no-renames',
  '--no-color',
  '--ignore-submodules=dirty',
]

/** A patch without what depends on the rest of each file. Unlike `git patch-id`, it keeps white space. */
const essence = (patch: string) => patch.replace(/^index .*\n(?=--- )|^@@ .*\n/gm, '').replace(/^\n+|\n+$/g, '')

/** Whether one commit of `base` makes the same change as all of `head`. When in doubt, it is not so. */
export async function isSquashed(repository: Repository, head: string, base: string) {
  const { ask, git } = repository
  const fork = await ask('merge-base', head, base)
  const [path] = fork ? await changedPaths(repository, fork, head) : []
  if (!path) return false
  try {
    const range = [`${fork}..${base}`, '--', path]
    const candidates = (await ask('rev-list', '--no-merges', ...range))
      .split('\n')
      .filter(Boolean)
      .slice(-MAX_CANDIDATES)
    if (candidates.length === 0) return false
    const [own, theirs] = await Promise.all([
      git(['diff', ...PATCH, fork, head, '--']),
      git(['show', ...PATCH, '--format=%x00', ...candidates, '--']),
    ])
    return theirs
      .toString('latin1')
      .split(/^\0$/m)
      .map(essence)
      .includes(essence(own.toString('latin1')))
  } catch (error) {
    if (error instanceof Refusal && error.code === 'too_large') return false
    throw error
  }
}

/** A new branch is in the base too. Only the reflog tells it from one that was merged by a fast-forward. */
const hasCommitted = async ({ ask }: Repository, branch: string) =>
  !!(await ask(
    'log',
    '-g',
    '-1',
    '--format=%H',
    '-E',
    '--grep-reflog=^(commit|cherry-pick|revert|am)',
    `refs/heads/${branch}`,
    '--',
  ))

/** Changes whenever any uncommitted file does. */
export async function fingerprintOfChanges(folder: GitFolder) {
  const repository = await openRepository(folder)
  const changedAt = (path: string) =>
    lstat(join(repository.top, path)).then(
      ({ ctimeMs }) => ctimeMs,
      () => 0,
    )
  const files = (await changesOf(repository)).map(async ({ path }) => [path, await changedAt(path)])
  return digest(JSON.stringify(await Promise.all(files)))
}

/** Where a folder is, which an action is held to. */
export async function readPosition(folder: GitFolder) {
  const repository = await openRepository(folder)
  const [branch, head] = await Promise.all([branchOf(repository), commitOf(repository, 'HEAD')])
  return { branch: branch ?? 'HEAD', head }
}

/** Everything but the forge's part, which is `readForge`. It writes nothing and waits for no action. */
export async function readState(folder: GitFolder): Promise<GitState> {
  const repository = await openRepository(folder)
  const { base, ask } = repository
  const [branch, head, changes] = await Promise.all([
    branchOf(repository),
    commitOf(repository, 'HEAD'),
    changesOf(repository),
  ])
  const remotes = await remotesOf(repository, branch)
  const [remoteBase, localBase, pushed] = await Promise.all([
    remotes.base && commitOf(repository, tracking(remotes.base, base)),
    branch === base ? undefined : commitOf(repository, `refs/heads/${base}`),
    remotes.push && branch && commitOf(repository, tracking(remotes.push, branch)),
  ])
  const bases = [...new Set([remoteBase, localBase])].filter((commit) => commit !== undefined)
  const count = async (tip: string | undefined, ...without: string[]) =>
    tip && without.length > 0 ? Number(await ask('rev-list', '--count', tip, '--not', ...without, '--')) : 0
  const [ahead, behind, unpushed] = await Promise.all([
    count(head, ...bases),
    head ? count(bases[0], head) : 0,
    remotes.push ? count(head, pushed ?? '--remotes') : 0,
  ])

  let merged = false
  if (head && branch && branch !== base && bases.length > 0) {
    if (ahead === 0) merged = await hasCommitted(repository, branch)
    else for (const each of bases) merged ||= await isSquashed(repository, head, each)
  }
  const files = changes.filter(({ path }) => !isSecret(folder, path))
  const operation = operationOf(repository)
  const link = pushed && branch && (await savedLink(repository, branch))
  return {
    branch: branch ?? `(detached at ${head?.slice(0, 7)})`,
    base,
    uncommitted: files.length,
    ahead,
    behind,
    unpushed,
    files: files
      .sort((a, b) => Number(b.status === 'conflicted') - Number(a.status === 'conflicted'))
      .slice(0, MAX_FILES)
      .map(({ path, status, staged }) => ({ path, status, ...(staged && { staged }) })),
    ...(head && { head }),
    ...(!branch && { detached: true }),
    ...(remotes.push && { remote: remotes.push }),
    ...(pushed && { pushed: true }),
    ...(link && { link }),
    ...(merged && { merged }),
    ...(operation && { operation }),
  }
}
