import { spawn } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { releaseClosedDatabases } from '../../lib/node/closed-databases.ts'
import { isAlive } from './local-server.ts'

/** Its input ends when its parent does, however that dies. */
const CLEANER = `process.stdin.resume().on('close', () => fs.rmSync(process.argv[1], { recursive: true, force: true }))`

const remove = (path: string) => rmSync(path, { recursive: true, force: true })

/** Removes the drafts that a power cut has left. The folder may be shared with other machines and other users. */
function sweep(parent: string, mark: string) {
  for (const name of readdirSync(parent)) {
    const pid = name.split(mark)[1]
    if (!pid || !/^\d+$/.test(pid) || (Number(pid) !== process.pid && isAlive(Number(pid)))) continue
    try {
      remove(join(parent, name))
    } catch {
      // It is another user's.
    }
  }
}

/** Lends `use` a private folder beside `place`. What it leaves there is removed, after Ctrl-C or a kill too. */
export async function withDraftFolder<Result>(place: string, use: (draft: string) => Result | Promise<Result>) {
  const mark = `.partial-holdfast-${encodeURIComponent(hostname())}-`
  const draft = `${place}${mark}${process.pid}`
  mkdirSync(dirname(place), { recursive: true })
  sweep(dirname(place), mark)
  // In a session of its own, which Ctrl-C does not reach.
  const cleaner = spawn(process.execPath, ['-e', CLEANER, draft], {
    env: {},
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'ignore', 'inherit'],
  })
  try {
    mkdirSync(draft, { mode: 0o700 })
    return await use(draft)
  } finally {
    // If the removal fails, this process must still end, and the cleaner then tries again.
    cleaner.unref()
    await releaseClosedDatabases()
    remove(draft)
    cleaner.kill()
  }
}
