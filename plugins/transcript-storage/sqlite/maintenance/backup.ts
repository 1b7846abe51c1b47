import { constants, copyFileSync, cpSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { recordRevoked, revokedIn } from '../devices.ts'
import { blobsIn, missingFiles, reading, verifyDatabase, type Contents } from './inspect.ts'

/** What storage keeps in a data folder, and what else a backup has. */
export const STORED = ['holdfast.db', 'holdfast.db-wal', 'holdfast.db-shm', 'blobs', 'agent-files']
export const BESIDE_STORAGE = ['settings.json', 'review']
/** In a backup: the path of the data folder that it was made from. */
export const SOURCE = 'source'

/** A review makes and removes such folders as it goes. */
const isPermanent = (name: string) => !/^compare-\w{6}$/.test(name)

function unlessRemoved(copy: () => void) {
  try {
    copy()
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
  }
}

/** Copies a file or a folder that is in use. What is removed meanwhile is left out, and links are not followed. */
const copyTree = (from: string, to: string, include = (_name: string) => true): void =>
  unlessRemoved(() => {
    const stats = lstatSync(from)
    if (stats.isDirectory()) {
      const names = readdirSync(from).filter(include)
      mkdirSync(to, { recursive: true, mode: 0o700 })
      for (const name of names) copyTree(join(from, name), join(to, name), include)
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      cpSync(from, to, { mode: constants.COPYFILE_FICLONE, verbatimSymlinks: true })
    }
  })

/** Copies the database as of one moment, then its sessions' files. */
function copyStorage(from: string, to: string) {
  for (const name of STORED) rmSync(join(to, name), { recursive: true, force: true })
  const file = join(to, 'holdfast.db')
  writeFileSync(file, '', { mode: 0o600 })
  reading(from, (db) => db.prepare('VACUUM INTO ?').run(file))
  for (const { id } of reading(to, (db) => db.prepare('SELECT id FROM sessions').all())) {
    copyTree(join(from, 'agent-files', id), join(to, 'agent-files', id))
  }
  for (const { path } of blobsIn(to)) {
    mkdirSync(join(to, dirname(path)), { recursive: true, mode: 0o700 })
    unlessRemoved(() => copyFileSync(join(from, path), join(to, path), constants.COPYFILE_FICLONE))
  }
}

/** Copies a data folder or a backup, and checks the copy. */
export function copyData(from: string, to: string, missingBefore: string[] = []): Contents {
  copyStorage(from, to)
  const missing = missingFiles(to, from)
  // A session that is deleted meanwhile takes its blobs with it, so the copy is made again until it settles.
  if (missing.some((path) => !missingBefore.includes(path))) return copyData(from, to, missing)
  for (const name of BESIDE_STORAGE) copyTree(join(from, name), join(to, name), isPermanent)
  recordRevoked(to, revokedIn(from))
  return { sessions: verifyDatabase(to), missingFiles: missing }
}

/** Fills an empty folder with a backup. A server may be running meanwhile. */
export function backUpData(data: string, folder: string): Contents {
  writeFileSync(join(folder, SOURCE), data, { mode: 0o600 })
  return copyData(data, folder)
}
