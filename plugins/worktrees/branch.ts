import { existsSync, watch, type FSWatcher } from 'node:fs'
import { join } from 'node:path'
import type { Lifecycle, LiveSession } from '../session-lifecycle/index.ts'
import { gitFolder, headOf } from './place.ts'
import type { Worktrees } from './worktrees.ts'

/** Keeps `session.branch` on the branch that its worktree is on, whoever switches it, until the result is called. */
export function followBranch(lifecycle: Lifecycle, worktrees: Worktrees, live: LiveSession): () => void {
  const { session } = live.state
  const watchers: FSWatcher[] = []
  let ended = false
  // A worktree that is gone or broken keeps the branch that was last seen.
  const ignore = (error: unknown) => lifecycle.context.log.debug(error)

  async function start() {
    const place = await worktrees.placeOf(session)
    if (!place || !existsSync(join(place.path, '.git'))) return
    const git = await worktrees.gitFor(place, session)(place.path)
    const folder = await gitFolder(git)

    const update = async () => {
      const { branch } = await headOf(git)
      if (ended || branch === live.state.session.branch) return
      // A fork shares the worktree.
      for (const { id } of await worktrees.ownersOf(place)) {
        if ((await lifecycle.get(id)).branch === branch) continue
        await (await lifecycle.open(id)).change((change) => void (change.session.branch = branch))
      }
    }
    let updates = Promise.resolve()
    let queued = false
    const schedule = () => {
      if (queued) return
      queued = true
      updates = updates.then(() => ((queued = false), update())).catch(ignore)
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
