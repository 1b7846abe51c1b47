import { stripVTControlCharacters } from 'node:util'
import type { GitProblem } from '../../../schemas/git.ts'
import { Refusal } from '../../refusal.ts'
import { oneLine } from '../../text.ts'

const MAX_OUTPUT = 8000
const MAX_FILES = 100
/** Git's own lines that add nothing to our advice. */
const BOILERPLATE = /^(hint:.*|To \S+|Done|error: failed to push.*|!\t.*\[rejected].*)$/gm
const TEMPORARY = ['git_busy', 'git_timeout', 'remote_unreachable', 'forge_unreachable']

/** The end of a program's output, without colors or the credentials of URLs. */
export const tail = (output: string) =>
  stripVTControlCharacters(output.slice(-4 * MAX_OUTPUT))
    .replace(/(https?:\/\/)[^/\s]+@/g, '$1')
    .trim()
    .slice(-MAX_OUTPUT)
    .toWellFormed()

/** A refusal with what the user, or the agent, needs in order to put it right. Its message quotes that in short. */
export class GitRefusal extends Refusal {
  declare problem: GitProblem

  constructor(code: string, advice: string, problem: GitProblem = {}) {
    const output = problem.output && tail(problem.output)
    const quoted = oneLine(problem.files?.join(', ') ?? output?.replace(BOILERPLATE, '').trim() ?? '', 300)
    const retry = TEMPORARY.includes(code) || undefined
    super(retry ? 503 : code.startsWith('invalid_') ? 400 : 409, code, quoted ? `${advice} (${quoted})` : advice, {
      retry,
    })
    this.problem = {
      ...problem,
      ...(output && { output }),
      ...(problem.files && { files: problem.files.slice(0, MAX_FILES) }),
    }
  }
}

const CAUSES: [RegExp, code: string, advice: string][] = [
  [
    /Please tell me who you are|empty ident name|auto-detection is disabled/,
    'no_identity',
    "Git does not know who you are. Set `user.name` and `user.email` with `git config --global` on the server's machine.",
  ],
  [
    /failed to sign|failed to write commit object|signingkey|load public key|ssh-keygen/i,
    'signing_failed',
    "Git could not sign the commit. Unlock your key on the server's machine.",
  ],
  [
    /\.lock': File exists|could not lock config file/,
    'git_busy',
    'Another git command is at work in this repository. Retry when it has finished.',
  ],
  [
    /Host key verification failed/,
    'unknown_host_key',
    "SSH does not trust the remote's host key. Connect to it once from the server's machine.",
  ],
  [
    /terminal prompts disabled|Authentication failed|Permission denied \(|returned error: 40[13]/,
    'git_login_needed',
    "The remote wants a login. Set up a credential helper or an SSH agent on the server's machine.",
  ],
  [
    /Could not read from remote|unable to access|unable to connect|repository '.*' (not found|does not exist)/,
    'remote_unreachable',
    'Git could not reach the remote.',
  ],
]

/** Tells from git's own words why it failed. */
export function gitFailure(output: string) {
  const [, code = 'git_failed', advice = 'Git failed.'] = CAUSES.find(([pattern]) => pattern.test(output)) ?? []
  return new GitRefusal(code, advice, { output })
}

export const noRemote = () =>
  new GitRefusal('no_remote', 'This repository has no remote. Add one with `git remote add`, or merge locally.')

export const secretRefusal = (files: string[]) =>
  new GitRefusal('secret_files', 'Files that were copied into this worktree must stay out of its commits.', { files })

export const branchChanged = () =>
  new GitRefusal('branch_changed', 'The branch has changed since this was asked for. Look at it again.')

export const hookFailed = (output: string) => new GitRefusal('hook_failed', 'A git hook failed.', { output })

export const unfinished = (operation: string, folder: string) =>
  new GitRefusal('operation_in_progress', `A ${operation} is under way in ${folder}. Finish or abort it first.`)
