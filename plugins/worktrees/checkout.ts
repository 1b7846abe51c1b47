// Making and removing a worktree, with git.
import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { GitOptions } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import { branchFor, commonFolder, gitFolder, gitOutput, SLOW, type OpenGit, type WorktreeRecord } from './record.ts'

/**
 * Chooses a folder under `root` and a branch that do not exist, ending in `suffix` if it can. `claim` can refuse a
 * choice. `inner` is the folder of the worktree that will match `folder`.
 */
export async function planWorktree(
  open: OpenGit,
  folder: string,
  root: string,
  suffix: string,
  claim: (record: WorktreeRecord) => Promise<boolean>,
) {
  const git = await open(folder)
  const top = await gitOutput(git, 'rev-parse', '--show-toplevel')
  if (!(await gitOutput(git, 'rev-parse', '--quiet', '--verify', 'HEAD'))) {
    throw new Refusal(409, 'no_commit', `${top} has no commit yet, so there is nothing to make a worktree from.`)
  }
  const [common, prefix] = await Promise.all([commonFolder(git), gitOutput(git, 'rev-parse', '--show-prefix')])
  for (; ; suffix = randomBytes(4).toString('hex')) {
    const record: WorktreeRecord = { path: join(root, `${basename(top)}-${suffix}`), branch: branchFor(suffix), common }
    const taken = existsSync(record.path) || (await gitOutput(git, 'branch', '--list', record.branch))
    if (!taken && (await claim(record))) return { record, inner: join(record.path, prefix.replace(/\/$/, '')) }
  }
}

/** Makes the worktree, at the commit that `folder` is at. */
export async function checkOut(
  open: OpenGit,
  folder: string,
  record: WorktreeRecord,
  watch: Pick<GitOptions, 'signal' | 'onProgress'>,
) {
  const git = await open(folder)
  await git(['worktree', 'add', '--quiet', '--no-checkout', '-b', record.branch, record.path, 'HEAD'])
  // Opened anew, since a repository can have filters that are configured only for this branch or folder.
  const inside = await open(record.path)
  await inside(['checkout', '--force', '--progress'], { ...SLOW, ...watch })
}

/** Git writes the index last. */
export async function isCheckedOut({ path }: WorktreeRecord, open: OpenGit) {
  return existsSync(join(path, '.git')) && existsSync(join(await gitFolder(await open(path)), 'index'))
}

/** Git itself refuses if the worktree has gained a change, a lock or a submodule since it was inspected. */
export async function removeClean({ path, branch, common }: WorktreeRecord, open: OpenGit) {
  // Git reads the worktree's files once more, so it is the worktree's own filters that count.
  const git = await open(existsSync(path) ? path : common)
  // A folder that is gone may be gone from git's list too.
  await git(['worktree', 'remove', path], { ...SLOW, cwd: common, allow: existsSync(path) ? [] : [128] })
  await git(['branch', '-D', branch], { cwd: common, allow: [1] })
}

/** A checkout that outlived its server may still be writing here. */
export const removeFolder = ({ path }: WorktreeRecord) => rm(path, { recursive: true, force: true, maxRetries: 5 })

/** Removes whatever there is of the worktree and its branch, with all that they hold. */
export async function removeByForce(record: WorktreeRecord, open: OpenGit) {
  await removeFolder(record)
  if (!existsSync(record.common)) return
  const git = await open(record.common)
  await git(['worktree', 'remove', '--force', '--force', record.path], { allow: [128] })
  await git(['branch', '-D', record.branch], { allow: [1] })
}
