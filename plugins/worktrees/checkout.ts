// Making and removing a worktree, with git.
import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { GitOptions } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import { branchFor, commonFolder, gitFolder, said, SLOW, type Open, type Place } from './place.ts'

/**
 * Chooses a folder under `root` and a branch that do not exist, ending in `suffix` if it can. `claim` has the last
 * word. `inner` is the folder of the worktree that will match `folder`.
 */
export async function planWorktree(
  open: Open,
  folder: string,
  root: string,
  suffix: string,
  claim: (place: Place) => Promise<boolean>,
) {
  const git = await open(folder)
  const top = await said(git, 'rev-parse', '--show-toplevel')
  if (!(await said(git, 'rev-parse', '--quiet', '--verify', 'HEAD'))) {
    throw new Refusal(409, 'no_commit', `${top} has no commit yet, so there is nothing to make a worktree from.`)
  }
  const [common, prefix] = await Promise.all([commonFolder(git), said(git, 'rev-parse', '--show-prefix')])
  for (; ; suffix = randomBytes(4).toString('hex')) {
    const place: Place = { path: join(root, `${basename(top)}-${suffix}`), branch: branchFor(suffix), common }
    const taken = existsSync(place.path) || (await said(git, 'branch', '--list', place.branch))
    if (!taken && (await claim(place))) return { place, inner: join(place.path, prefix.replace(/\/$/, '')) }
  }
}

/** Makes the worktree, at the commit that `folder` is at. */
export async function checkOut(
  open: Open,
  folder: string,
  place: Place,
  watch: Pick<GitOptions, 'signal' | 'onProgress'>,
) {
  const git = await open(folder)
  await git(['worktree', 'add', '--quiet', '--no-checkout', '-b', place.branch, place.path, 'HEAD'])
  // Opened anew, since a repository can have filters that are configured only for this branch or folder.
  const inside = await open(place.path)
  await inside(['checkout', '--force', '--progress'], { ...SLOW, ...watch })
}

/** Git writes the index last. */
export async function isCheckedOut({ path }: Place, open: Open) {
  return existsSync(join(path, '.git')) && existsSync(join(await gitFolder(await open(path)), 'index'))
}

/** Git itself refuses if the worktree has gained a change, a lock or a submodule since it was inspected. */
export async function removeClean({ path, branch, common }: Place, open: Open) {
  // Git reads the worktree's files once more, so it is the worktree's own filters that count.
  const git = await open(existsSync(path) ? path : common)
  // A folder that is gone may be gone from git's list too.
  await git(['worktree', 'remove', path], { ...SLOW, cwd: common, allow: existsSync(path) ? [] : [128] })
  await git(['branch', '-D', branch], { cwd: common, allow: [1] })
}

/** A checkout that outlived its server may still be writing here. */
export const removeFolder = ({ path }: Place) => rm(path, { recursive: true, force: true, maxRetries: 5 })

/** Removes whatever there is of the worktree and its branch, with all that they hold. */
export async function removeByForce(place: Place, open: Open) {
  await removeFolder(place)
  if (!existsSync(place.common)) return
  const git = await open(place.common)
  await git(['worktree', 'remove', '--force', '--force', place.path], { allow: [128] })
  await git(['branch', '-D', place.branch], { allow: [1] })
}
