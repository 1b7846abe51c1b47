import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import {
  copyStorage,
  copyTree,
  STORED,
  verify,
  lockFolder,
  missingBlobs,
  KEEP_OLD_COPY_DAYS,
  carryAccess,
  recordRevoked,
  revokedIn,
} from '../../plugins/transcript-storage/index.ts'
import type { Device } from '../../schemas/access.ts'
import { keeperRunner } from '../keeper/link/runner.ts'
import { count } from '../display/format.ts'
import { withDraftFolder } from './draft-folder.ts'
import { note, print } from './output.ts'
import { confirm, interactive } from './prompts.ts'
import { dataFolder, storageFolder, type Flags } from './settings.ts'
import { safe } from './text/safe.ts'

const BESIDE_STORAGE = ['settings.json', 'review']
/** Built from the log, so it must not outlive it. */
const SEARCH_INDEX = 'search'
/** In a backup: the path of the data folder that it was made from. */
const SOURCE = 'source'

/** A review makes and removes such folders as it goes. */
const lasts = (name: string) => !/^compare-\w{6}$/.test(name)

/** Copies a data folder or a backup, and checks the copy. Returns how many sessions it has, in words. */
function copyData(from: string, to: string) {
  copyStorage(from, to)
  for (const { path } of missingBlobs(to)) note(`${join(from, relative(to, path))} is missing or cut short.`)
  for (const name of BESIDE_STORAGE) copyTree(join(from, name), join(to, name), lasts)
  recordRevoked(to, revokedIn(from))
  return count(verify(to), 'session')
}

function move(names: string[], from: string, to: string) {
  mkdirSync(to, { recursive: true, mode: 0o700 })
  for (const name of names) if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name))
}

export async function backup(folder: string, flags: Flags) {
  const data = dataFolder(flags)
  const place = storageFolder(folder)
  if (existsSync(place)) throw new Error(`${place} exists. Name a new folder for the backup.`)
  await withDraftFolder(place, (copy) => {
    const sessions = copyData(data, copy)
    writeFileSync(join(copy, SOURCE), data, { mode: 0o600 })
    renameSync(copy, place)
    print(safe(`Backed up ${sessions} to ${place}`))
  })
}

/** For when the database that knew today's devices is lost. A script cannot be asked, and may need its own token. */
async function keepDevices(devices: Device[]) {
  const names = devices.map(({ name }) => name).join(', ')
  note(`These were paired when the backup was made, and may have been revoked since: ${names}.`)
  if (interactive()) return confirm('Keep them paired?')
  note('They stay paired. `holdfast devices revoke` removes one.')
  return true
}

/** Swaps the copy in. Returns where what it replaces is now, if there was anything. */
function putInPlace(copy: string, data: string) {
  const aside = join(data, `before-restore-${new Date().toISOString().replaceAll(':', '-')}`)
  // A database that the user has removed leaves its blobs and its write-ahead log behind.
  const replaced = [...STORED, ...BESIDE_STORAGE].filter((name) => existsSync(join(data, name)))
  // A listener makes a signal wait, so that it cannot leave half of each.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => {})
  recordRevoked(data, revokedIn(copy))
  rmSync(join(data, SEARCH_INDEX), { recursive: true, force: true })
  if (replaced.length > 0) move(replaced, data, aside)
  move([...BESIDE_STORAGE, ...STORED.toReversed()], copy, data)
  return replaced.length > 0 ? aside : undefined
}

export async function restore(folder: string, flags: Flags) {
  const data = dataFolder(flags)
  const from = storageFolder(folder)
  verify(from)
  const source = existsSync(join(from, SOURCE)) ? [readFileSync(join(from, SOURCE), 'utf8')] : []
  const unlock = lockFolder(data)
  await withDraftFolder(join(data, 'restore'), async (copy) => {
    const sessions = copyData(from, copy)
    await carryAccess(copy, [data, ...source], keepDevices)
    // Their output leads on from the log that is being replaced.
    await keeperRunner({ data, agents: [], env: {} }).sweep(new Set())
    const aside = putInPlace(copy, data)
    const kept = aside ? ` What was there before is kept for ${KEEP_OLD_COPY_DAYS} days in ${aside}` : ''
    print(safe(`Restored ${sessions}.${kept}`))
  }).finally(unlock)
}
