import { Refusal } from '../../refusal.ts'
import { gitFailure, GitRefusal } from './errors.ts'
import { commitOf, openRepository, remotesOf, tracking, type GitFolder, type Repository } from './repository.ts'
import { checkSettings } from './trust.ts'
import { withWriteLock } from './write-lock.ts'
import { tryWrite } from './write.ts'

const FETCH_MS = 120_000

/** Updates one remote-tracking branch. False if the remote has no such branch. */
export async function fetchBranch(repository: Repository, remote: string, branch: string, signal?: AbortSignal) {
  const ref = tracking(remote, branch)
  const flags = ['--quiet', '--no-tags', '--no-prune', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap=']
  const args = ['fetch', ...flags, '--', remote, `+refs/heads/${branch}:${ref}`]
  const { code, output } = await tryWrite(repository, args, { locks: [ref, 'shallow'], timeoutMs: FETCH_MS, signal })
  if (code !== 0 && !output.includes("couldn't find remote ref")) throw gitFailure(output)
  return code === 0
}

/** The base as the remote last had it, or else the local branch. */
export async function findBase(repository: Repository, remote: string | undefined) {
  const { base } = repository
  for (const ref of [...(remote ? [tracking(remote, base)] : []), `refs/heads/${base}`]) {
    const commit = await commitOf(repository, ref)
    if (commit) return { ref, commit }
  }
  throw new GitRefusal('base_not_found', `There is no branch ${base}.`)
}

/** The commit to start a task from. If the remote does not answer in time, it is the last one known, and `problem` says why. */
export async function fetchBase(
  folder: GitFolder | Repository,
  { patienceMs = 5000, signal }: { patienceMs?: number; signal?: AbortSignal } = {},
): Promise<{ ref: string; commit: string; fetched: boolean; problem?: string }> {
  const repository = 'common' in folder ? folder : await openRepository(folder)
  const remote = (await remotesOf(repository)).base
  let fetched = false
  let problem: string | undefined
  if (remote) {
    const patience = new AbortController()
    const timer = setTimeout(() => patience.abort(new DOMException('', 'TimeoutError')), patienceMs)
    const either = signal ? AbortSignal.any([signal, patience.signal]) : patience.signal
    try {
      await checkSettings(repository)
      fetched = await withWriteLock(repository, () => fetchBranch(repository, remote, folder.base, either), either)
    } catch (error) {
      if (!(error instanceof Refusal) || signal?.aborted) throw error
      problem = error.message
    } finally {
      clearTimeout(timer)
    }
  }
  return { ...(await findBase(repository, remote)), fetched, ...(problem && { problem }) }
}
