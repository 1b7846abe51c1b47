// What would be lost with a worktree. It errs towards calling something work.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Worktree } from '../../schemas/worktrees.ts'
import type { Git } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import { oneLine } from '../../lib/text.ts'
import { namesIn } from '../../lib/node/paths.ts'
import { isLockfile } from './lockfiles.ts'
import { gitFolder, gitList, headOf, gitOutput, type OpenGit, type WorktreeRecord } from './record.ts'
import { isUntouched } from './untouched.ts'

const MAX_FILES_NAMED = 100
const MAX_COMMITS_NAMED = 20
/** A folder with more entries is named as a whole. */
const MAX_ENTRIES_OPENED = 10
/** Only tools write these. `build` and `dist` are not here: people and agents keep scripts in them. */
const CACHE = /^!! (.*\/)?((node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache)\/|\.DS_Store)$/s

/** The files that a path from `git status` stands for. */
async function filesAt(root: string, path: string): Promise<string[]> {
  const found = [path]
  const files: string[] = []
  for (const each of found) {
    if (!each.endsWith('/')) files.push(each)
    else {
      const entries = await readdir(join(root, each), { withFileTypes: true }).catch(() => undefined)
      if (!entries || found.length + entries.length > MAX_ENTRIES_OPENED) return [path]
      found.push(...entries.map((entry) => `${each}${entry.name}${entry.isDirectory() ? '/' : ''}`))
    }
  }
  return files
}

/** `git status` passes over submodules, and files marked assume-unchanged or skip-worktree. */
async function unwatched(git: Git, root: string) {
  const paths: string[] = []
  for (const line of await gitList(git, 'ls-files', '--stage', '-v')) {
    const path = line.slice(line.indexOf('\t') + 1)
    if (line.startsWith('160000', 2)) {
      if ((await namesIn(join(root, path))).length > 0) paths.push(`${path}/`)
    } else if (/^[a-zS]/.test(line) && existsSync(join(root, path))) paths.push(path)
  }
  return paths
}

async function filesIn(git: Git, { path: root, prepared = [] }: WorktreeRecord) {
  const flags = ['--porcelain', '--no-renames', '--ignored=matching', '--untracked-files=normal']
  const files: string[] = []
  const caches: string[] = []
  const wasPrepared = (path: string) => isUntouched(join(root, path), prepared)
  for (const line of await gitList(git, 'status', ...flags)) {
    const path = line.slice(3)
    const mayBeProduct = /^[!?]/.test(line) || (line.startsWith(' M') && isLockfile(basename(path)))
    if (CACHE.test(line) || (mayBeProduct && (await wasPrepared(path)))) caches.push(path)
    else files.push(...(files.length < MAX_FILES_NAMED ? await filesAt(root, path) : [path]))
  }
  const own = await gitFolder(git)
  // The commits of a worktree's submodules are kept there, even once their folders are emptied.
  const modules = join(own, 'modules')
  if (existsSync(modules) && !(await isUntouched(modules, prepared, true))) files.push('.git/modules/')
  for (const path of await unwatched(git, root))
    (path.endsWith('/') && (await wasPrepared(path)) ? caches : files).push(path)
  return { files: [...new Set(files)], caches, locked: existsSync(join(own, 'locked')) || undefined }
}

type Findings = Pick<Worktree, 'branch' | 'detached' | 'ownBranch' | 'locked' | 'problem'> &
  Partial<Record<'files' | 'caches' | 'commits', string[]>>

/** Whether the base has all that the worktree's branch changes, as after a squash. */
type IsMerged = () => Promise<boolean>

async function askGit(record: WorktreeRecord, open: OpenGit, isMerged: IsMerged): Promise<Findings> {
  const { path, branch, common } = record
  const exists = existsSync(path)
  // Git would answer for a repository further up.
  if (exists && !existsSync(join(path, '.git'))) throw new Refusal(409, 'not_a_repository', 'Its .git file is gone.')
  const git = await open(exists ? path : common)
  const ref = `refs/heads/${branch}`
  const tips = ['--ignore-missing', ref, ...(exists ? ['HEAD'] : [])]
  const elsewhere = ['--not', `--exclude=${branch}`, '--branches', '--remotes']
  const commits = await gitOutput(git, 'log', '--no-color', '--format=%h %s', ...tips, ...elsewhere, '--')
  // Git deletes no branch that another worktree is on.
  const checkedOut = await gitOutput(git, 'for-each-ref', '--format=in %(worktreepath)', ref)
  const head = exists ? await headOf(git) : undefined
  const merged = commits && head?.branch === branch && (await isMerged())
  return {
    branch,
    ownBranch: ['in ', `in ${path}`].includes(checkedOut) ? branch : undefined,
    commits: merged ? [] : commits.split('\n').filter(Boolean),
    ...(exists && { ...head, ...(await filesIn(git, record)) }),
  }
}

export async function inspect(record: WorktreeRecord, open: OpenGit, isMerged: IsMerged): Promise<Worktree> {
  const { path, branch } = record
  const findings = await askGit(record, open, isMerged).catch(async (error: unknown): Promise<Findings> => {
    if (!(error instanceof Refusal)) throw error
    const entries = existsSync(path) ? await readdir(path, { withFileTypes: true }) : []
    const files = entries.map((entry) => `${entry.name}${entry.isDirectory() ? '/' : ''}`)
    return { branch, files, problem: error.message }
  })
  const { files = [], caches = [], commits = [] } = findings
  return {
    ...findings,
    path,
    name: basename(path),
    uncommitted: files.length > 0,
    unmerged: commits.length,
    files: files.slice(0, MAX_FILES_NAMED),
    moreFiles: Math.max(0, files.length - MAX_FILES_NAMED),
    commits: commits.slice(0, MAX_COMMITS_NAMED).map((commit) => oneLine(commit, 200)),
    caches: caches.slice(0, MAX_FILES_NAMED),
    fingerprint: createHash('sha256')
      .update(JSON.stringify([path, files, commits]))
      .digest('hex')
      .slice(0, 16),
  }
}
