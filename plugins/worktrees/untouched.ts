// Tells what Holdfast put into a worktree from work, by when each file last changed. No program can set that time.
import { lstat, readdir, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

/** Times of the file system's clock, from `from` until just before `to`. */
export type Period = [from: number, to: number]

/** A time after every change so far, and not after any that is to come. It rewrites `file` until that clock ticks. */
export async function fileClock(file: string) {
  const read = () => writeFile(file, '.').then(async () => (await stat(file)).ctimeMs)
  for (const first = await read(); ; await sleep(1)) {
    const now = await read()
    if (now !== first) return now
  }
}

/** Whether all at this path last changed in one of the periods. With `gitFolder`, what git rewrites as it reads is left out. */
export async function isUntouched(path: string, periods: Period[], gitFolder = false): Promise<boolean> {
  const found = periods.length > 0 && (await lstat(path).catch(() => undefined))
  if (!found) return false
  const inTime = periods.some(([from, to]) => found.ctimeMs >= from && found.ctimeMs < to)
  if (!found.isDirectory()) return inTime
  const names = (inTime || gitFolder) && (await readdir(path).catch(() => undefined))
  if (!names) return false
  // Objects can be hard links, which change with every clone. A commit shows in the refs and their logs.
  const skipped = gitFolder && names.includes('HEAD') && names.includes('config') ? ['index', 'objects'] : []
  for (const name of names)
    if (!skipped.includes(name) && !(await isUntouched(join(path, name), periods, gitFolder))) return false
  return true
}
