import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, isAbsolute, join } from 'node:path'
import { findGit } from '../git.ts'
import { digest } from './commit.ts'
import { gitFailure, GitRefusal } from './errors.ts'
import { environment, run } from './program.ts'

const CLONE_MS = 60 * 60_000
const URL_FORM = /^(https?|ssh|git|file):\/\/(?!-)/
const SCP_FORM = /^(\w[\w.-]*@)?\w[\w.-]*:(?![-:]|\/\/)./

export interface CloneRequest {
  /** A retry with the same id finds its clone. Do not run two with one id at once. */
  id: string
  url: string
  /** An absolute path where there is nothing, or an empty folder. */
  path: string
  env: NodeJS.ProcessEnv
  signal?: AbortSignal
}

/** Clones beside `path` and renames, so `path` never holds half a clone. No hook runs. */
export async function clone({ id, url, path, env, signal }: CloneRequest): Promise<void> {
  if (/\p{Cc}/u.test(url) || !(URL_FORM.test(url) || SCP_FORM.test(url) || isAbsolute(url))) {
    throw new GitRefusal('invalid_url', 'Give an https or SSH address, or the full path of a repository.')
  }
  if (!isAbsolute(path) || path.includes('\0'))
    throw new GitRefusal('invalid_path', 'Give the full path of the new folder.')
  const mark = (folder: string) => join(folder, '.git', 'holdfast-clone')
  if ((await readFile(mark(path), 'utf8').catch(() => '')) === digest(id)) return
  const taken = () => new GitRefusal('folder_exists', `${path} exists already. Choose another name.`)
  if (existsSync(path) && (await readdir(path).catch(() => undefined))?.length !== 0) throw taken()

  const parent = dirname(path)
  const prefix = `.holdfast-clone-${digest(id)}-`
  const remove = (folder: string) => rm(folder, { recursive: true, force: true, maxRetries: 5 })
  await mkdir(parent, { recursive: true })
  for (const name of await readdir(parent)) if (name.startsWith(prefix)) await remove(join(parent, name))
  const scratch = await mkdtemp(join(parent, prefix))
  try {
    // Git makes the folder itself, so that it has the usual mode.
    const made = join(scratch, 'clone')
    const options = { cwd: scratch, env: environment(env, false), timeoutMs: CLONE_MS, signal }
    const { code, output } = await run(await findGit(env), ['clone', '--quiet', '--', url, made], options)
    if (code !== 0) throw gitFailure(output)
    await writeFile(mark(made), digest(id))
    await rename(made, path).catch((error: unknown) => Promise.reject(existsSync(path) ? taken() : error))
  } finally {
    await remove(scratch)
  }
}
