import { hasUnfinishedMove, undoUnfinishedMove } from './move-branch.ts'
import { interrupted } from './program.ts'
import { openRepository, type GitFolder, type Repository } from './repository.ts'
import { settleOrphan } from './write.ts'

const queues = new Map<string, Promise<unknown>>()

/**
 * Runs one job at a time in a repository and all its worktrees, after clearing up any crash. `signal` gives up the
 * wait. A job must not ask for the lock again.
 */
export async function withWriteLock<Result>(
  folder: GitFolder | Repository,
  job: (repository: Repository) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const repository = 'common' in folder ? folder : await openRepository(folder)
  const { common } = repository
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(interrupted('The wait for another git command', signal?.reason))
    if (signal?.aborted) return giveUp()
    signal?.addEventListener('abort', giveUp)
    const turn = async () => {
      if (signal?.aborted) return
      await settleOrphan(repository)
      if (hasUnfinishedMove(repository)) await undoUnfinishedMove(repository)
      signal?.removeEventListener('abort', giveUp)
      if (!signal?.aborted) resolve(await job(repository))
    }
    const queue: Promise<unknown> = (queues.get(common) ?? Promise.resolve())
      .then(turn)
      .catch(reject)
      .finally(() => queues.get(common) === queue && queues.delete(common))
    queues.set(common, queue)
  })
}
