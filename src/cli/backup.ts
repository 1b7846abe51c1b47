import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { copyStorage, STORED, verify } from '../../plugins/transcript-storage/backup.ts'
import { lockFolder } from '../../plugins/transcript-storage/lock.ts'
import { keeperRunner } from '../agents/keeper/runner.ts'
import { count } from '../display/format.ts'
import { note, print } from './output.ts'
import { dataFolder, type Flags } from './settings.ts'
import { safe } from './text/safe.ts'

const BESIDE_STORAGE = ['settings.json', 'review']
/** Built from the log, so it must not outlive it. */
const SEARCH_INDEX = 'search'

/** A review makes and removes such folders as it goes. */
const lasts = (path: string) => !/^compare-\w{6}$/.test(basename(path))

/** Fills a private folder beside `place`, and hands it to `use` only when it is whole. */
function withCopy(from: string, place: string, use: (copy: string) => void) {
  mkdirSync(dirname(place), { recursive: true })
  const copy = mkdtempSync(`${place}.partial-`)
  try {
    for (const path of copyStorage(from, copy).missing) note(`${join(from, path)} is missing, so it is not copied.`)
    for (const name of BESIDE_STORAGE) {
      if (existsSync(join(from, name))) cpSync(join(from, name), join(copy, name), { recursive: true, filter: lasts })
    }
    const sessions = count(verify(copy), 'session')
    use(copy)
    return sessions
  } finally {
    rmSync(copy, { recursive: true, force: true })
  }
}

function move(names: string[], from: string, to: string) {
  mkdirSync(to, { recursive: true, mode: 0o700 })
  for (const name of names) if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name))
}

export function backup(folder: string, flags: Flags) {
  const place = resolve(folder)
  if (existsSync(place)) throw new Error(`${place} exists. Name a new folder for the backup.`)
  const sessions = withCopy(dataFolder(flags), place, (copy) => renameSync(copy, place))
  print(safe(`Backed up ${sessions} to ${place}`))
}

export async function restore(folder: string, flags: Flags) {
  const data = dataFolder(flags)
  verify(resolve(folder))
  const unlock = lockFolder(data)
  try {
    // Their output leads on from the log that is being replaced.
    await keeperRunner({ data, agents: [], env: {} }).sweep(new Set())
    const aside = join(data, `before-restore-${new Date().toISOString().replaceAll(':', '-')}`)
    // A database that the user has removed leaves its blobs and its write-ahead log behind.
    const replaced = [...STORED, ...BESIDE_STORAGE].filter((name) => existsSync(join(data, name)))
    const hadData = replaced.length > 0
    const sessions = withCopy(resolve(folder), join(data, 'restore'), (copy) => {
      rmSync(join(data, SEARCH_INDEX), { recursive: true, force: true })
      if (hadData) move(replaced, data, aside)
      move([...BESIDE_STORAGE, ...STORED.toReversed()], copy, data)
    })
    print(safe(`Restored ${sessions}.${hadData ? ` What was there before is in ${aside}` : ''}`))
  } finally {
    unlock()
  }
}
