import { realpath } from 'node:fs/promises'
import type { NewEvent } from '../../schemas/events.ts'
import type { Git } from '../../lib/node/git.ts'
import { isWithin } from '../../lib/node/paths.ts'
import type { Period } from './untouched.ts'

/** What is stored about a worktree. */
export interface WorktreeRecord {
  /** The worktree's top folder. */
  path: string
  /** The branch that was made for it. The agent may have left it since. */
  branch: string
  /** The git folder that it shares with the repository. */
  common: string
  /** The folder and agent that it was made for, which decide whether it is trusted. */
  origin?: { cwd: string; agent: string }
  /** The branch that it started from, unless the folder was on none. */
  base?: string
  /** The files that were copied into it, from its top. They may hold secrets. */
  copied?: string[]
  /** The commit that it started at. */
  start?: string
  /** When its copies, its submodules and its set-up's products were written. */
  prepared?: Period[]
  /** What the session that it was made for has to show and run at first. */
  arrival?: { session: string; notices: NewEvent<'notice'>[]; setup?: string; hasMessage: boolean }
  /** Without one, it belongs to a session. */
  stage?: 'checkout' | 'kept'
}

/** Opens git in a folder, with the trust that the user has given the repository. */
export type OpenGit = (folder: string) => Promise<Git>

/** For the commands that write or remove a whole tree. */
export const SLOW = { timeoutMs: 10 * 60_000 }

/** A file in a worktree's git folder, until it is ready. */
export const UNFINISHED = 'holdfast-unfinished'

export const branchFor = (suffix: string) => `holdfast/${suffix}`

/** What a record is stored by: the branch that it would have with no task to name it after. */
export const keyOf = ({ path }: Pick<WorktreeRecord, 'path'>) => branchFor(path.slice(-8))

export const gitList = async (git: Git, ...args: string[]) =>
  (await git([...args, '-z'], { maxBytes: 256 * 1024 * 1024 })).toString().split('\0').filter(Boolean)

/** Git's answer without its line end. It is empty where git says no. */
export const gitOutput = async (git: Git, ...args: string[]) =>
  (await git(args, { allow: [1] })).toString().replace(/\n$/, '')

export const commonFolder = (git: Git) => gitOutput(git, 'rev-parse', '--path-format=absolute', '--git-common-dir')
export const gitFolder = (git: Git) => gitOutput(git, 'rev-parse', '--absolute-git-dir')

export async function headOf(git: Git) {
  const branch = await gitOutput(git, 'branch', '--show-current')
  if (branch) return { branch }
  return { branch: `(detached at ${await gitOutput(git, 'rev-parse', '--short', 'HEAD')})`, detached: true }
}

/** A folder as it was given and as it really is. Removing a worktree that holds either would take it away. */
export const pathsOf = async (folder: string) => [folder, await realpath(folder).catch(() => folder)]
export const contains = ({ path }: WorktreeRecord, names: string[]) => names.some((name) => isWithin(path, name))
