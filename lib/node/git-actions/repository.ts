// Reading a repository. Nothing here writes or uses the network.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { GitState, UncommittedFile } from '../../../schemas/git.ts'
import { openGit, type Git } from '../git.ts'
import { GitRefusal } from './errors.ts'

export interface GitFolder {
  /** Any folder of a checkout or a worktree. */
  path: string
  /** A branch's plain name, such as `main`. */
  base: string
  /** Only a trusted folder runs hooks, or programs that its own git settings name. */
  trusted: boolean
  env: NodeJS.ProcessEnv
  /** Files and folders that are never committed, pushed or merged, from the top of the repository. */
  secrets?: string[]
}

export interface Repository extends GitFolder {
  top: string
  gitDir: string
  /** The git folder that all its worktrees share. */
  common: string
  git: Git
  /** The trimmed output, which is empty if git answers "no". */
  ask: (...args: string[]) => Promise<string>
}

export const records = (output: Buffer | string) => output.toString().split('\0').filter(Boolean)

/** The rules of `git check-ref-format --branch`. */
const BAD_BRANCH = /^$|^-|^(@|HEAD)$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(^|\/)[./]|\.lock(\/|$)|[./]$/u

export function checkBranchName(name: string) {
  if (BAD_BRANCH.test(name)) throw new GitRefusal('invalid_branch', `${JSON.stringify(name)} is not a branch name.`)
  return name
}

export async function openRepository(folder: GitFolder): Promise<Repository> {
  checkBranchName(folder.base)
  const inFolder = await openGit(folder.path, folder.env, folder.trusted)
  const paths = await inFolder([
    'rev-parse',
    '--path-format=absolute',
    '--show-toplevel',
    '--git-dir',
    '--git-common-dir',
  ])
  const [top = '', gitDir = '', common = ''] = paths.toString().split('\n')
  const git: Git = (args, options) => inFolder(args, { cwd: top, ...options })
  const ask = async (...args: string[]) => (await git(args, { allow: [1] })).toString().trim()
  return { ...folder, top, gitDir, common, git, ask }
}

export const commitOf = async ({ ask }: Repository, ref: string) =>
  (await ask('rev-parse', '--quiet', '--verify', `${ref}^{commit}`)) || undefined

export const branchOf = async ({ ask }: Repository) =>
  (await ask('symbolic-ref', '--quiet', 'HEAD')).replace(/^refs\/heads\//, '') || undefined

/** Whether `commit`, which this repository may never have seen, is in the history of `tip`. */
export const contains = async (repository: Repository, tip: string, commit: string) =>
  !!(await commitOf(repository, commit)) && !(await repository.ask('rev-list', '-1', commit, `^${tip}`, '--'))

export const changedPaths = async ({ git }: Repository, ...commits: string[]) =>
  records(
    await git([
      'diff-tree',
      '-r',
      '-z',
      '--root',
      '--name-only',
      '--no-commit-id',
      '--ignore-submodules=none',
      ...commits,
      '--',
    ]),
  )

/** The remotes that `branch` is pushed to and that the base comes from. */
export async function remotesOf({ ask, base }: Repository, branch = base) {
  const entries = records(await ask('config', '-z', '--get-regexp', '^(remote|branch)\\.'))
  const settings = new Map(entries.map((entry) => entry.split('\n', 2) as [string, string]))
  const all = [...settings.keys()].flatMap((key) => /^remote\.([^-].*)\.url$/.exec(key)?.[1] ?? [])
  const first = (...keys: string[]) =>
    [...keys.map((key) => settings.get(key)), 'origin', ...all].find((name) => name && all.includes(name))
  return {
    all,
    push: first(`branch.${branch}.pushremote`, 'remote.pushdefault', `branch.${branch}.remote`),
    base: first(`branch.${base}.remote`),
  }
}

export const tracking = (remote: string, branch: string) => `refs/remotes/${remote}/${branch}`

export const linkSetting = (branch: string) => `branch.${branch}.holdfastLink`

/** The link that the branch's first push printed. */
export const savedLink = ({ ask }: Repository, branch: string) =>
  ask('config', '--get', linkSetting(branch), '^https?://')

/** For a folder that was given no base: the remote's default branch, or else `main`, `master` or its own branch. */
export async function defaultBase(path: string, env: NodeJS.ProcessEnv) {
  const git = await openGit(path, env)
  const patterns = ['refs/remotes/*/HEAD', 'refs/heads/main', 'refs/heads/master']
  const listed = await git(['for-each-ref', '--format=%(refname) %(symref:lstrip=3)', ...patterns])
  const refs = new Map(
    listed
      .toString()
      .split('\n')
      .map((line) => line.split(' ') as [string, string]),
  )
  return (
    refs.get('refs/remotes/origin/HEAD') ||
    [...refs.values()].find(Boolean) ||
    ['main', 'master'].find((name) => refs.has(`refs/heads/${name}`)) ||
    (await git(['branch', '--show-current'])).toString().trim() ||
    'main'
  )
}

/** Where a branch is checked out, if anywhere. */
export async function checkoutOf({ ask }: Repository, branch: string) {
  const [name, path] = (
    await ask('for-each-ref', '--format=%(refname)%00%(worktreepath)', `refs/heads/${branch}`)
  ).split('\0')
  return name === `refs/heads/${branch}` && path && existsSync(join(path, '.git')) ? path : undefined
}

const OPERATIONS = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
] as const

export const operationOf = ({ gitDir }: Repository): GitState['operation'] =>
  OPERATIONS.find(([file]) => existsSync(join(gitDir, file)))?.[1]

export const isSecret = ({ secrets = [] }: GitFolder, path: string) =>
  secrets.some((secret) => `${path}/`.startsWith(secret.replace(/\/?$/, '/')))

export interface Change extends UncommittedFile {
  /** The file differs from what is staged. */
  unstaged: boolean
}

export async function changesOf({ git }: Repository): Promise<Change[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty']
  const changes = new Map<string, Change>()
  for (const record of records(await git(['status', ...flags]))) {
    const [code, path] = [record.slice(0, 2), record.slice(3).replace(/\/$/, '')]
    const status = /U|AA|DD/.test(code)
      ? 'conflicted'
      : /D/.test(code)
        ? 'deleted'
        : /[A?]/.test(code)
          ? 'added'
          : 'modified'
    // After `git rm --cached` a file is listed twice. The deletion, which is what the user asked for, comes first.
    if (!changes.has(path))
      changes.set(path, { path, status, ...(/^[^ ?]/.test(code) && { staged: true }), unstaged: code[1] !== ' ' })
  }
  return [...changes.values()]
}
