import { isUtf8 } from 'node:buffer'
import { openGit, type Git } from '../../../lib/node/git.ts'
import type { RawPath } from '../../../lib/node/raw-path.ts'
import { Refusal } from '../../../lib/refusal.ts'

/** Git waits for ever on a `.gitignore` that is a pipe. */
const TIMEOUT_MS = 10_000

const textOf = (path: RawPath) => {
  const bytes = Buffer.from(path, 'latin1')
  return isUtf8(bytes) ? bytes.toString() : undefined
}

/** Where git is missing or refuses a folder, the folder counts as outside git. */
function unlessRefused(error: unknown) {
  if (error instanceof Refusal && ['git_missing', 'git_failed', 'not_a_repository'].includes(error.code))
    return undefined
  throw error
}

/** The little that snapshots ask git about a folder. These commands only read, and run no filter, so it can be kept. */
export class Repository {
  readonly #folder: RawPath
  readonly #env: NodeJS.ProcessEnv
  #git?: Promise<Git | undefined>
  #ignored?: { scan: object; paths: Promise<Set<RawPath> | undefined> }

  constructor(folder: RawPath, env: NodeJS.ProcessEnv) {
    this.#folder = folder
    this.#env = env
  }

  async head() {
    return (await this.#ask(['rev-parse', '--quiet', '--verify', 'HEAD']))?.trim()
  }

  /** Whole paths, asked for once in a scan. Undefined if the folder is outside git, or is itself ignored. */
  ignored(scan: object) {
    if (this.#ignored?.scan !== scan) this.#ignored = { scan, paths: this.#listIgnored() }
    return this.#ignored.paths
  }

  async tracks(path: RawPath) {
    const name = textOf(path.slice(this.#folder.length + 1))
    return Boolean(name && (await this.#ask(['ls-files', '-z', '--', name])))
  }

  async #listIgnored() {
    const output = await this.#ask(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'])
    const paths = output?.split('\0').filter(Boolean)
    if (!paths || paths.includes('./')) return undefined
    return new Set(paths.map((path) => `${this.#folder}/${path.replace(/\/$/, '')}`))
  }

  async #ask(args: string[]) {
    const cwd = textOf(this.#folder)
    if (!cwd) return undefined
    const git = await (this.#git ??= openGit(cwd, this.#env).catch(unlessRefused))
    return (await git?.(args, { timeoutMs: TIMEOUT_MS }).catch(unlessRefused))?.toString('latin1')
  }
}
