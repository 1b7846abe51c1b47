import { execFile, type ExecFileException } from 'node:child_process'
import { existsSync } from 'node:fs'
import { resolve as absolute } from 'node:path'
import which from 'which'
import { Refusal } from '../refusal.ts'
import { oneLine } from '../text.ts'

export interface GitOptions {
  input?: string
  /** Another folder to run in, with the same filters turned off. */
  cwd?: string
  /** Exit codes that are no failure, beside 0. */
  allow?: number[]
  /** More output is refused. 16 MB by default. */
  maxBytes?: number
  /** 30 seconds by default. */
  timeoutMs?: number
  signal?: AbortSignal
  /** For a command that is given `--progress`. */
  onProgress?: (done: number, total: number) => void
}

/** Resolves with git's output. Rejects with a Refusal that has git's own words. */
export type Git = (args: string[], options?: GitOptions) => Promise<Buffer>

type GitConfig = [key: string, value: string]

const SETTINGS: GitConfig[] = [
  ['core.fsmonitor', ''],
  ['core.hooksPath', '/dev/null'],
  ['diff.autoRefreshIndex', 'false'],
  ['diff.ignoreSubmodules', 'all'],
  ['submodule.recurse', 'false'],
  ['status.submoduleSummary', 'false'],
  ['log.showSignature', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
]

const VARIABLES = {
  GIT_PROGRESS_DELAY: '0',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GIT_LITERAL_PATHSPECS: '1',
  LC_ALL: 'C',
}

/** Allowing no transport stops a fetch in a git that does not know the first variable. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' }

/** Other `GIT_*` variables could point git at another repository. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|ASKPASS|(SSH|SSL|LFS)\w*)$/

export const inheritedByGit = (env: NodeJS.ProcessEnv) =>
  Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name)))

/** No setting turns off these commands' diff programs, or keeps `status` out of a submodule with settings of its own. */
const NO_DIFF_PROGRAMS = ['--no-ext-diff', '--no-textconv', '--ignore-submodules=all']
const FLAGS: Record<string, string[]> = {
  diff: NO_DIFF_PROGRAMS,
  log: NO_DIFF_PROGRAMS,
  show: NO_DIFF_PROGRAMS,
  status: ['--ignore-submodules=all'],
}

/** As in `Updating files:  45% (9/20)`. */
const PROGRESS = /[\w ]+: +\d+% \((\d+)\/(\d+)\)(, [^\r\n]*)?/g

function refusalFor(error: ExecFileException, said: string, cwd: string) {
  if (!existsSync(cwd)) return new Refusal(409, 'folder_not_found', `The folder ${cwd} is gone.`)
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
    const message = 'Git has too much to say about this folder. Add generated files to .gitignore.'
    return new Refusal(413, 'too_large', message)
  }
  if (error.killed) return new Refusal(503, 'git_timeout', `Git took too long in ${cwd}.`, { retry: true })
  if (said.includes('not a git repository')) {
    return new Refusal(409, 'not_a_repository', `${cwd} is not in a git repository. Run \`git init\` there.`)
  }
  return new Refusal(409, 'git_failed', `Git failed: ${oneLine(said || error.message, 500)}`)
}

/** Left to look for it, Windows would try the folder first, which could then supply its own. */
export async function findGit({ PATH }: NodeJS.ProcessEnv) {
  const found = await which('git', { path: PATH, nothrow: true })
  if (found) return absolute(found)
  throw new Refusal(409, 'git_missing', "Git is not installed on the server's machine. Install it, then try again.")
}

function environment(inherited: NodeJS.ProcessEnv, settings: GitConfig[], variables: object = OFFLINE) {
  const env: NodeJS.ProcessEnv = {
    ...inheritedByGit(inherited),
    ...VARIABLES,
    ...variables,
    GIT_CONFIG_COUNT: String(settings.length),
  }
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key
    env[`GIT_CONFIG_VALUE_${index}`] = value
  }
  return env
}

function runner(program: string, home: string, env: NodeJS.ProcessEnv): Git {
  return ([command = '', ...rest], { input, cwd = home, allow = [], maxBytes, timeoutMs, signal, onProgress } = {}) =>
    new Promise((resolve, reject) => {
      const args = ['--no-pager', command, ...(FLAGS[command] ?? []), ...rest]
      const limits = { maxBuffer: maxBytes ?? 16 * 1024 * 1024, timeout: timeoutMs ?? 30_000 }
      const options = { cwd, env, encoding: 'buffer', signal, windowsHide: true, ...limits } as const
      const { stdin, stderr } = execFile(program, args, options, (error, stdout, said) => {
        if (!error || allow.includes(error.code as number)) resolve(stdout)
        else reject(refusalFor(error, said.toString().replace(PROGRESS, '').trim(), cwd))
      })
      stderr?.on('data', (chunk: Buffer) => {
        const [, done, total] = [...chunk.toString().matchAll(PROGRESS)].at(-1) ?? []
        if (total) onProgress?.(Number(done), Number(total))
      })
      // A git that stops reading says why as it exits.
      stdin?.on('error', () => {}).end(input)
    })
}

/** Of each git that is new enough, by its path. */
const versions = new Map<string, Buffer>()

/**
 * Git in a folder that nobody has vouched for. It runs no hook, filter, monitor, pager or diff program, fetches
 * nothing, and writes only what the command is for. Open it anew for each job: it turns off the filters that are
 * configured at this moment. A `trusted` folder keeps its filters and may fetch, which a checkout needs for Git LFS.
 */
export async function openGit(cwd: string, env: NodeJS.ProcessEnv, trusted = false): Promise<Git> {
  const program = await findGit(env)
  const plain = runner(program, cwd, environment(env, SETTINGS))
  const [version, keys] = await Promise.all([
    versions.get(program) ?? plain(['version']),
    trusted ? '' : plain(['config', '--list', '--name-only', '-z']),
  ])
  const [major = 0, minor = 0] = version.toString().match(/\d+/g)?.map(Number) ?? []
  // An older one would ignore every setting above.
  if (major * 1000 + minor < 2031) {
    const message = `This needs git 2.31 or newer, and the server's machine has ${[major, minor].join('.')}.`
    throw new Refusal(409, 'git_missing', message)
  }
  versions.set(program, version)
  if (trusted) return runner(program, cwd, environment(env, SETTINGS, {}))
  const names = keys.toString().split('\0')
  const filters = [...new Set(names.flatMap((key) => /^filter\..*\./s.exec(key) ?? []))]
  if (filters.some((filter) => filter.includes('\ufffd'))) {
    const message = 'This repository has a filter that cannot be turned off: its name is not UTF-8.'
    throw new Refusal(409, 'git_failed', message)
  }
  const off = filters.flatMap((filter) =>
    ['clean', 'smudge', 'process', 'required'].map((key): GitConfig => [filter + key, '']),
  )
  return runner(program, cwd, environment(env, [...SETTINGS, ...off]))
}
