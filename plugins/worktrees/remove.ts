// Removing a worktree, with git.
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { gitFolder, SLOW, UNFINISHED, type OpenGit, type WorktreeRecord } from './record.ts'

/** No session has ever had it. Git writes the index last. */
export async function isHalfMade({ path, stage }: WorktreeRecord, open: OpenGit) {
  if (stage !== 'checkout') return false
  if (!existsSync(join(path, '.git'))) return true
  const own = await gitFolder(await open(path))
  return !existsSync(join(own, 'index')) || existsSync(join(own, UNFINISHED))
}

/**
 * Git itself refuses if the worktree has gained a change or a lock since it was inspected. It has to be forced past
 * submodules and files that it does not ignore, so that check is given up where those are `disposable`.
 */
export async function removeClean({ path, branch, common }: WorktreeRecord, open: OpenGit, disposable: boolean) {
  // Git reads the worktree's files once more, so it is the worktree's own filters that count.
  const git = await open(existsSync(path) ? path : common)
  // A folder that is gone may be gone from git's list too.
  const allow = existsSync(path) ? [] : [128]
  await git(['worktree', 'remove', ...(disposable ? ['--force'] : []), path], { ...SLOW, cwd: common, allow })
  await git(['branch', '-D', branch], { cwd: common, allow: [1] })
}

/** A checkout that outlived its server may still be writing here. */
export const removeFolder = ({ path }: WorktreeRecord) => rm(path, { recursive: true, force: true, maxRetries: 5 })

/** Removes whatever there is of the worktree and its branch, with all that they hold. */
export async function removeByForce(record: WorktreeRecord, open: OpenGit) {
  const { path, branch, common, stage, start } = record
  await removeFolder(record)
  if (!existsSync(common)) return
  const git = await open(common)
  await git(['worktree', 'remove', '--force', '--force', path], { allow: [128] })
  // If git never made the branch, one of that name is somebody else's.
  const unmoved = stage === 'checkout' && start
  await git(unmoved ? ['update-ref', '-d', `refs/heads/${branch}`, start] : ['branch', '-D', branch], {
    allow: [1, 128],
  })
}
