// Making a worktree, from its base to its copied files. It is loaded on first use.
import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile, realpath, writeFile } from 'node:fs/promises'
import { basename, join, relative, resolve, sep } from 'node:path'
import type { NewEvent } from '../../schemas/events.ts'
import { withWriteLock } from '../../lib/node/git-actions/index.ts'
import { checkBranchName, openRepository, type Repository } from '../../lib/node/git-actions/repository.ts'
import { openGit, type GitOptions } from '../../lib/node/git.ts'
import { notice } from '../../lib/notices.ts'
import { Refusal } from '../../lib/refusal.ts'
import { freshBase, listBranches, plainName, type Branches } from './base.ts'
import { nameBranch } from './branch-name.ts'
import { copyFiles, includedFiles } from './copies.ts'
import { SLOW, UNFINISHED, type WorktreeRecord } from './record.ts'
import { checkOutSubmodules } from './submodules.ts'
import { fileClock } from './untouched.ts'

const MAX_FILES_NAMED = 20

export interface WorktreeOrder {
  /** Any folder of the checkout that it is made from. */
  folder: string
  base?: string
  /** Whether the base is fetched. Otherwise it starts at `commit`, or where the folder is. */
  fetch?: boolean
  commit?: string
  branch?: string
  /** What the branch is named after. */
  task?: string
  /** For a fork: what was copied into the original. A checkpoint brings those files, and they are still secrets. */
  secrets?: string[]
}

interface Maker extends Pick<GitOptions, 'onProgress'> {
  /** Where worktrees lie. */
  root: string
  env: NodeJS.ProcessEnv
  trusted: boolean
  signal: AbortSignal
  records(): Promise<WorktreeRecord[]>
  /** Records it before git makes it, or refuses its folder. */
  claim(record: WorktreeRecord): Promise<boolean>
}

/** Registers a worktree and its branch with git. It has no files yet. */
async function add(
  { git, top }: Repository,
  branches: Branches,
  order: WorktreeOrder,
  fields: Omit<WorktreeRecord, 'path' | 'branch'>,
  maker: Maker,
) {
  const recorded = (await maker.records()).filter(({ common }) => common === fields.common)
  const taken = [...branches.map(({ name }) => name), ...recorded.map(({ branch }) => branch)]
  for (;;) {
    // Not the session's id: its forks have this path too, and show it to whoever they are shared with.
    const suffix = randomBytes(4).toString('hex')
    const path = join(maker.root, `${basename(top)}-${suffix}`)
    const record = { ...fields, path, branch: nameBranch(order, suffix, taken) }
    if (existsSync(path) || !(await maker.claim(record))) continue
    await git(['worktree', 'add', '--quiet', '--no-checkout', '-b', record.branch, '--', path, fields.start ?? 'HEAD'])
    return record
  }
}

/** Resolves with its record, the folder in it that matches the order's, and what the user should know. */
export async function makeWorktree(order: WorktreeOrder, maker: Maker) {
  const { env, trusted, signal, onProgress } = maker
  if (order.branch) checkBranchName(order.branch)
  const opened = await openRepository({ path: order.folder, base: 'main', trusted, env })
  const { git, top, common } = opened
  const [heads, branches] = await Promise.all([
    git(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], { allow: [128] }),
    listBranches(git),
  ])
  const [, head, current] = /^([0-9a-f]{40,})\n(?:refs\/heads\/(.+))?/.exec(heads.toString()) ?? []
  if (!head)
    throw new Refusal(409, 'no_commit', `${top} has no commit yet, so there is nothing to make a worktree from.`)
  const base = order.base ? checkBranchName(plainName(order.base, branches)) : current
  const repository = { ...opened, base: base ?? opened.base }
  const { commit: start, notices } =
    order.fetch && base
      ? await freshBase(repository, branches, !!order.base, signal)
      : { commit: order.commit ?? head, notices: [] as NewEvent<'notice'>[] }
  const record = await withWriteLock(
    repository,
    () => add(repository, branches, order, { common, base, start }, maker),
    signal,
  )

  // Opened anew, since a repository can have filters that are configured only for this branch or folder.
  const inside = await openGit(record.path, env, trusted)
  const link = await readFile(join(record.path, '.git'), 'utf8')
  const marker = resolve(record.path, link.replace(/^gitdir: |\n$/g, ''), UNFINISHED)
  await writeFile(marker, '')
  const checkout = inside(['-c', 'checkout.workers=0', 'checkout', '--force', '--progress'], {
    ...SLOW,
    signal,
    onProgress,
  })
  // A failure waits for the checkout, which would go on writing while the worktree is undone.
  const [included] = await Promise.all([includedFiles(git, top).finally(() => checkout), checkout])
  const missing = await checkOutSubmodules({ path: record.path, base: repository.base, trusted, env }, top, signal)
  const prefix = relative(top, await realpath(order.folder)).replaceAll(sep, '/')
  const { copied, skipped } = await copyFiles(inside, { top, prefix, root: record.path, included, signal })
  signal.throwIfAborted()
  if (missing.paths.length > 0) notices.push(notice('submodules_missing', missing))
  if (skipped.length > 0) notices.push(notice('files_not_copied', { files: skipped.slice(0, MAX_FILES_NAMED) }))

  const inner = join(record.path, prefix)
  const secrets = [...new Set([...copied, ...(order.secrets ?? [])])]
  const ready: WorktreeRecord = { ...record, copied: secrets, prepared: [[0, await fileClock(marker)]] }
  return { record: ready, cwd: existsSync(inner) ? inner : record.path, notices, marker }
}
