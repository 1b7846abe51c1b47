import { lstat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { DiskUse } from '../../../schemas/housekeeping.ts'
import { namesIn } from '../../../lib/node/paths.ts'
import type { Database } from './database.ts'

/** Each of these has a folder for each session, named by its id. */
const BY_SESSION = ['blobs', 'agent-files', 'review']
/** Worktrees can have millions of files, so a count of the rest ends after so long. */
const PATIENCE_MS = 3000

const LOG_BYTES = 'SELECT id, bytes - (SELECT total(bytes) FROM blobs WHERE session = n) AS bytes FROM sessions'

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0)

/** Opens no file and follows no link. What is removed meanwhile counts as nothing. */
export async function measure(path: string, deadline = Infinity): Promise<{ bytes: number; partial?: true }> {
  const found = { bytes: 0 }
  for (const paths = [path]; paths.length > 0;) {
    const count = async (each: string) => {
      const stats = await lstat(each).catch(() => undefined)
      if (!stats?.isDirectory()) return stats?.size ?? 0
      for (const name of await namesIn(each)) paths.push(join(each, name))
      return 0
    }
    found.bytes += sum(await Promise.all(paths.splice(-32).map(count)))
    if (paths.length > 0 && performance.now() > deadline) return { ...found, partial: true }
  }
  return found
}

/** Everything in the data folder, counted once: under its session, or else under its own name. */
export async function diskUse(db: Database): Promise<Required<DiskUse>> {
  const data = dirname(db.file)
  const database = basename(db.file)
  const sessions = new Map(db.all<{ id: string; bytes: number }>(LOG_BYTES).map(({ id, bytes }) => [id, bytes]))
  const logBytes = sum([...sessions.values()])
  const names = await namesIn(data)

  async function sharedOut(name: string) {
    let bytes = 0
    for (const id of await namesIn(join(data, name))) {
      const found = await measure(join(data, name, id))
      if (sessions.has(id)) sessions.set(id, sessions.get(id)! + found.bytes)
      else bytes += found.bytes
    }
    return { bytes }
  }
  async function besideLogs() {
    const files = await Promise.all(['', '-wal', '-shm'].map((ending) => measure(db.file + ending)))
    return { bytes: Math.max(0, sum(files.map(({ bytes }) => bytes)) - logBytes) }
  }

  const deadline = performance.now() + PATIENCE_MS
  function count(name: string) {
    if (name === database) return besideLogs()
    return BY_SESSION.includes(name) ? sharedOut(name) : measure(join(data, name), deadline)
  }
  const counted = names
    // What is in `lent` is links to blobs, which take no room of their own.
    .filter((name) => !name.startsWith(`${database}-`) && name !== 'lent')
    .map(async (name) => ({ name, ...(await count(name)) }))
  const other = (await Promise.all(counted)).filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes)
  return {
    sessions: [...sessions].map(([id, bytes]) => ({ id, bytes })),
    other,
    total: sum([...sessions.values(), ...other.map(({ bytes }) => bytes)]),
  }
}
