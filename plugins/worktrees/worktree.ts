import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Worktree } from '../../schemas/worktrees.ts'
import type { Git } from '../git.ts'
import { Refusal } from '../refusal.ts'

export interface Place {
  /** The worktree's top folder. */
  path: string
  branch: string
  /** The git folder that it shares with the repository. */
  common: string
}

/** Opens git in a folder, with the trust that the user has given the repository. */
export type Open = (folder: string) => Promise<Git>

const CHECKOUT = { timeoutMs: 10 * 60_000 }
/** Ignored files can be work too, such as a `.env`. These, when ignored, are what a tool makes again. */
const REGENERATED =
  /^!! (.*\/)?(node_modules|__pycache__|\.venv|\.\w+_cache|\.next|target|dist|build)\/$|^!! (.*\/)?\.DS_Store$/

const said = async (git: Git, ...args: string[]) => (await git(args, { allow: [1] })).toString().replace(/\n$/, '')

async function remove(git: Git, { path, branch }: Place, ...flags: string[]) {
  await git(['worktree', 'remove', ...flags, path], CHECKOUT)
  await git(['branch', '-D', branch], { allow: [1] })
}

/** Makes a worktree under `root` at the commit that `folder` is at, and says which of its folders matches `folder`. */
export async function addWorktree(open: Open, folder: string, root: string, name: string) {
  const git = await open(folder)
  const top = await said(git, 'rev-parse', '--show-toplevel')
  if (!(await said(git, 'rev-parse', '--quiet', '--verify', 'HEAD'))) {
    throw new Refusal(409, 'no_commit', `${top} has no commit yet, so there is nothing to make a worktree from.`)
  }
  const common = await said(git, 'rev-parse', '--path-format=absolute', '--git-common-dir')
  const place: Place = { path: join(root, `${basename(top)}-${name}`), branch: `holdfast/${name}`, common }
  await git(['worktree', 'add', '--quiet', '--no-checkout', '-b', place.branch, place.path, 'HEAD'])
  try {
    // Opened anew, since a repository can have filters that are configured only for this branch or folder.
    const inside = await open(place.path)
    await inside(['reset', '--quiet', '--hard'], CHECKOUT)
  } catch (error) {
    await remove(git, place, '--force')
    throw error
  }
  const inner = join(place.path, (await said(git, 'rev-parse', '--show-prefix')).replace(/\/$/, ''))
  return { place, cwd: existsSync(inner) ? inner : place.path }
}

export async function inspect({ path, branch, common }: Place, open: Open): Promise<Worktree> {
  const exists = existsSync(path)
  const git = await open(exists ? path : common)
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
export async function removeIfSpent(place: Place, open: Open): Promise<boolean> {
  const { uncommitted, unmerged } = await inspect(place, open)
  if (uncommitted || unmerged > 0) return false
  // Git reads the worktree's files once more, so it is the worktree's own filters that count.
  const git = await open(existsSync(place.path) ? place.path : place.common)
  // Never forced, so git itself refuses one that is locked or has submodules.
  await remove((args, options) => git(args, { ...options, cwd: place.common }), place)
  return true
}
