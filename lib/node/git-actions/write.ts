// Runs the git commands that write. While one runs, a file in the git folder says which process it is and which locks
// it may take, so that whoever comes after a crash can wait for it and clear up.
import { existsSync, readFileSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { join, relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { findGit } from '../git.ts'
import { gitFailure, GitRefusal } from './errors.ts'
import { environment, LONG_MS, run, type Exit, type RunOptions } from './program.ts'
import type { Repository } from './repository.ts'

const RUNNING = 'holdfast-running.json'
const HEARTBEAT_MS = 250
/** A lock that was made later than this after the last heartbeat is someone else's. */
const SLACK_MS = 1000
const ORPHAN_PATIENCE_MS = 20_000

export interface WriteOptions extends Partial<Omit<RunOptions, 'cwd' | 'onSpawn'>> {
  /** What git may lock, by its name in the git folder: `index`, `HEAD`, `config` or a ref. */
  locks?: string[]
}

/** A record of ours in the git folder. One that a crash cut short counts as empty. */
export function readRecord(file: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(readFileSync(file, 'utf8')) }
  } catch {
    return {}
  }
}

/** Resolves however git exits. */
export async function tryWrite(repository: Repository, args: string[], options: WriteOptions = {}): Promise<Exit> {
  const { top, gitDir, common, env, trusted } = repository
  const program = await findGit(env)
  const locks = [...(options.locks ?? []), ...(options.locks ? ['reftable/tables.list'] : [])]
    .map((name) => join(/^(refs\/|reftable\/|config|shallow)/.test(name) ? common : gitDir, `${name}.lock`))
    .filter((lock) => !existsSync(lock))
    .map((lock) => relative(common, lock))
  const file = join(common, RUNNING)
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS)
  let exit: Exit | undefined
  try {
    // Before the process exists, so that a folder that cannot be written stops it.
    writeFileSync(file, JSON.stringify({ locks }))
    const onSpawn = (pid: number) => writeFileSync(file, JSON.stringify({ locks, pid }), { flag: 'r+' })
    exit = await run(program, args, {
      ...options,
      cwd: top,
      env: { ...environment(env, trusted), ...options.env },
      onSpawn,
    })
    return exit
  } finally {
    clearInterval(heartbeat)
    if (typeof exit?.code !== 'number') await clearLocks(common)
    rmSync(file, { force: true })
  }
}

export async function write(repository: Repository, args: string[], options?: WriteOptions) {
  const { code, stdout, output } = await tryWrite(repository, args, options)
  if (code !== 0) throw gitFailure(output)
  return stdout.toString().trim()
}

/** Runs a command on exactly these paths, however many and whatever their names. Without any, git would take all. */
export async function writePaths(repository: Repository, args: string[], paths: string[], options?: WriteOptions) {
  if (paths.length === 0) return
  const input = paths.map((path) => `:(literal)${path}\0`).join('')
  await write(repository, [...args, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    locks: ['index'],
    ...options,
    input,
  })
}

/** Removes the locks that a killed command left. */
async function clearLocks(common: string) {
  const file = join(common, RUNNING)
  const { locks } = readRecord(file)
  if (!Array.isArray(locks)) return
  const latest = statSync(file).mtimeMs + SLACK_MS
  const left = () =>
    locks
      .map((lock) => join(common, String(lock)))
      .filter((lock) => lock.endsWith('.lock') && !relative(common, lock).startsWith('..'))
      .filter((lock) => {
        const stats = statSync(lock, { throwIfNoEntry: false })
        return stats && (stats.birthtimeMs || stats.mtimeMs) <= latest
      })
  // A lock that a live git took in that moment will be gone by then.
  if (left().length > 0) await sleep(SLACK_MS)
  for (const lock of left()) rmSync(lock, { force: true })
}

function isRunning(pid: number) {
  try {
    // In a container, nobody may be there to collect a zombie.
    return process.platform === 'linux'
      ? /\(git\) [^Z]/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Waits for a command that outlived its server, and clears up after one that died with it. */
export async function settleOrphan({ common }: Repository) {
  const file = join(common, RUNNING)
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats) return
  const { pid } = readRecord(file)
  // After a reboot, or that long, the id is another process's.
  const recent = Date.now() - stats.mtimeMs < Math.min(LONG_MS, uptime() * 1000)
  const deadline = Date.now() + ORPHAN_PATIENCE_MS
  while (typeof pid === 'number' && recent && isRunning(pid)) {
    if (Date.now() > deadline)
      throw new GitRefusal('git_busy', `An earlier git command (process ${pid}) is still running.`)
    await sleep(50)
  }
  await clearLocks(common)
  rmSync(file, { force: true })
}
