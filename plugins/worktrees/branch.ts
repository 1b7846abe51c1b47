import type { FastifyInstance } from 'fastify'
import { existsSync, watch, type FSWatcher } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import { gitFolder, headOf } from './record.ts'
import type { Worktrees } from './worktrees.ts'

/** Keeps `session.branch` on the branch that its worktree is on, whoever switches it, until the result is called. */
export function followBranch(
  { lifecycle, log }: FastifyInstance,
  worktrees: Worktrees,
  live: SessionHandle,
): () => void {
  const { session } = live
  const watchers: FSWatcher[] = []
  let ended = false
  // A worktree that is gone or broken keeps the branch that was last seen.
  const ignore = (error: unknown) => log.debug(error)

  async function start() {
    const record = await worktrees.recordOf(session)
    if (!record || !existsSync(join(record.path, '.git'))) return
    const git = await worktrees.gitFor(record, session)(record.path)
    const folder = await gitFolder(git)

    const update = async () => {
      const { branch } = await headOf(git)
      if (ended || branch === live.session.branch) return
      // A fork shares the worktree.
      for (const { id } of await worktrees.ownersOf(record)) {
        if ((await lifecycle.get(id)).branch === branch) continue
        await (await lifecycle.open(id)).change((edit) => void (edit.session.branch = branch))
      }
    }
    const updates = pLimit(1)
    const schedule = () => {
      if (updates.pendingCount === 0) updates(update).catch(ignore)
    }

    if (ended) return
    schedule()
    // Git replaces HEAD by renaming, so it is the folder that is watched. With reftable, HEAD is in its tables.
    for (const each of [folder, join(folder, 'reftable')].filter(existsSync)) {
      const changed = (_: string, name: string | null) => (!name || /^(HEAD|tables\.list)$/.test(name)) && schedule()
      watchers.push(watch(each, { persistent: false }, changed).on('error', ignore))
    }
  }

  start().catch(ignore)
  return () => {
    ended = true
    for (const watcher of watchers) watcher.close()
  }
}
