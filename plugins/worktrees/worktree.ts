import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Worktree } from '../../schemas/housekeeping.ts'
import { openGit, type Git } from '../git.ts'
import { Refusal } from '../refusal.ts'

export interface Place {
  /** The worktree's top folder. */
  path: string
  branch: string
  /** The git folder that it shares with the repository. */
  common: string
}

const CHECKOUT_TIMEOUT_MS = 10 * 60_000
/** Ignored files can be work too, such as a `.env`. These, when ignored, are what a tool makes again. */
const REGENERATED =
  /^!! (.*\/)?(node_modules|__pycache__|\.venv|\.\w+_cache|\.next|target|dist|build)\/$|^!! (.*\/)?\.DS_Store$/

const said = async (git: Git, ...args: string[]) => (await git(args, { allow: [1] })).toString().replace(/\n$/, '')

/** Makes a worktree under `root` at the commit that `folder` is at, and says which of its folders matches `folder`. */
export async function addWorktree(git: Git, root: string, name: string): Promise<{ place: Place; cwd: string }> {
  const top = await said(git, 'rev-parse', '--show-toplevel')
  if (!(await said(git, 'rev-parse', '--quiet', '--verify', 'HEAD'))) {
    throw new Refusal(409, 'no_commit', `${top} has no commit yet, so there is nothing to make a worktree from.`)
  }
  const common = await said(git, 'rev-parse', '--path-format=absolute', '--git-common-dir')
  const place = { path: join(root, `${basename(top)}-${name}`), branch: `holdfast/${name}`, common }
  await git(['worktree', 'add', '--quiet', '-b', place.branch, place.path, 'HEAD'], { timeoutMs: CHECKOUT_TIMEOUT_MS })
  const inner = join(place.path, (await said(git, 'rev-parse', '--show-prefix')).replace(/\/$/, ''))
  return { place, cwd: existsSync(inner) ? inner : place.path }
}

export async function inspect({ path, branch, common }: Place, env: NodeJS.ProcessEnv): Promise<Worktree> {
  const exists = existsSync(path)
  const git = await openGit(exists ? path : common, env)
  const status = exists
    ? await said(git, 'status', '--porcelain', '-z', '--ignored=matching', '--untracked-files=normal')
    : ''
  const tips = ['--ignore-missing', `refs/heads/${branch}`, ...(exists ? ['HEAD'] : [])]
  const unmerged = await said(
    git,
    'rev-list',
    '--count',
    ...tips,
    '--not',
    `--exclude=${branch}`,
    '--branches',
    '--remotes',
  )
  const uncommitted = status.split('\0').some((entry) => entry && !REGENERATED.test(entry))
  return { path, branch, uncommitted, unmerged: Number(unmerged) }
}

/** Removes the worktree and its branch, unless that would lose anything. Resolves with whether it did. */
export async function removeIfSpent(place: Place, env: NodeJS.ProcessEnv): Promise<boolean> {
  const { uncommitted, unmerged } = await inspect(place, env)
  if (uncommitted || unmerged > 0) return false
  const git = await openGit(place.common, env)
  // Never forced, so git itself refuses one that is locked or has submodules.
  await git(['worktree', 'remove', place.path], { timeoutMs: CHECKOUT_TIMEOUT_MS })
  await git(['branch', '-D', place.branch], { allow: [1] })
  return true
}
