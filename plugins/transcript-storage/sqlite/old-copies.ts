import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { lstat, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { measure } from './disk-use.ts'

/** Data that an upgrade or a restore has set aside. It still has sessions that were deleted since, so it expires. */
export interface OldCopy {
  path: string
  bytes: number
  expiresAt: number
}

export const KEEP_OLD_COPY_DAYS = 7
const KEEP_MS = KEEP_OLD_COPY_DAYS * 24 * 3600_000
const CHECK_EVERY_MS = 3600_000
const OLD_COPY = /^(holdfast\.db\.format-\d+|before-(restore|repair)-\d{4}-[\dTZ.-]+)$/
/** What a restore was building when it was cut short. */
const UNFINISHED = /^restore\.partial-/

const statOf = (path: string) => lstat(path).catch(() => undefined)

/** Removes what was derived from today's data, and returns the folder to move that data to. */
export function prepareOldCopy(data: string, reason: 'restore' | 'repair') {
  for (const derived of ['search', 'lent']) rmSync(join(data, derived), { recursive: true, force: true })
  return join(data, `before-${reason}-${new Date().toISOString().replaceAll(':', '-')}`)
}

/** Moves those of these names that exist. */
export function moveAll(names: string[], from: string, to: string) {
  mkdirSync(to, { recursive: true, mode: 0o700 })
  for (const name of names) if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name))
}

async function findCopies(data: string) {
  // Format 1 kept its copies for good, so their days count from the upgrade.
  const upgradedAt = (await statOf(join(data, 'holdfast.db.format-1')))?.mtimeMs ?? 0
  const copies = []
  for (const name of await readdir(data)) {
    const path = join(data, name)
    const stats = (OLD_COPY.test(name) || UNFINISHED.test(name)) && (await statOf(path))
    if (!stats) continue
    const keptUntil = Math.round(Math.max(stats.mtimeMs, upgradedAt)) + KEEP_MS
    copies.push({ path, expiresAt: OLD_COPY.test(name) ? keptUntil : Math.round(stats.mtimeMs) })
  }
  return copies
}

export const oldCopies = async (data: string): Promise<OldCopy[]> =>
  Promise.all((await findCopies(data)).map(async (copy) => ({ ...copy, ...(await measure(copy.path)) })))

/** Removes expired copies, now and every hour, for the holder of the folder's lock. Returns a stop function. */
export function expireOldCopies(data: string, onError: (error: unknown) => void): () => void {
  async function removeExpired() {
    for (const { path, expiresAt } of await findCopies(data)) {
      if (expiresAt <= Date.now()) await rm(path, { recursive: true, force: true }).catch(onError)
    }
  }
  const check = () => void removeExpired().catch(onError)
  const timer = setInterval(check, CHECK_EVERY_MS).unref()
  check()
  return () => clearInterval(timer)
}
