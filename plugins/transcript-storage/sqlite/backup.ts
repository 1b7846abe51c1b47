import { DatabaseSync } from '@photostructure/sqlite'
import {
  constants,
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { damaged, isDamage } from '../../../lib/node/disk-errors.ts'

/** What storage keeps in a data folder. */
export const STORED = ['holdfast.db', 'holdfast.db-wal', 'holdfast.db-shm', 'blobs', 'agent-files']

/** Reads a database of any format, beside a running server or not, and never changes it. */
export function reading<Result>(folder: string, read: (db: InstanceType<typeof DatabaseSync>) => Result) {
  const file = join(folder, 'holdfast.db')
  if (!existsSync(file)) throw new Error(`${folder} has no Holdfast database.`)
  // SQLite would take an emptied file for a new one, and discard its write-ahead log.
  if (statSync(file).size === 0) throw damaged(file)
  const db = new DatabaseSync(file, { readOnly: true, timeout: 5000 })
  try {
    return read(db)
  } catch (error) {
    throw isDamage(error) ? damaged(file, error) : error
  } finally {
    db.close()
  }
}

/** Reads every page. Returns the number of sessions, or throws. */
export const verify = (folder: string) =>
  reading(folder, (db) => {
    const { quick_check: verdict } = db.prepare('PRAGMA quick_check(1)').get()
    if (verdict !== 'ok' || !db.prepare('PRAGMA user_version').get().user_version)
      throw damaged(join(folder, 'holdfast.db'))
    return Number(db.prepare('SELECT count(*) AS count FROM sessions').get().count)
  })

/** Throws if an event has a wiped page that `verify` cannot see. Such a database is still worth a backup. */
export const verifyEvents = (folder: string) =>
  reading(folder, (db) => {
    if (db.prepare(`SELECT 1 FROM events WHERE instr(CAST(json AS BLOB), x'00')`).get())
      throw damaged(join(folder, 'holdfast.db'))
  })

const blobsIn = (folder: string) =>
  reading(folder, (db): { session: string; blob: string }[] =>
    db.prepare('SELECT s.id AS session, b.id AS blob FROM blobs b JOIN sessions s ON b.session = n').all(),
  )

/** Copies a file or a folder that is in use. What is removed meanwhile is left out, and links are not followed. */
export function copyTree(from: string, to: string, include = (_name: string) => true) {
  try {
    const stats = lstatSync(from)
    if (stats.isDirectory()) {
      const names = readdirSync(from).filter(include)
      mkdirSync(to, { recursive: true, mode: 0o700 })
      for (const name of names) copyTree(join(from, name), join(to, name), include)
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      cpSync(from, to, { mode: constants.COPYFILE_FICLONE, verbatimSymlinks: true })
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
  }
}

/** Copies the database as of one moment, then its sessions' files. Returns the blobs whose files are not there. */
function copyOnce(from: string, to: string) {
  for (const name of STORED) rmSync(join(to, name), { recursive: true, force: true })
  const file = join(to, 'holdfast.db')
  writeFileSync(file, '', { mode: 0o600 })
  reading(from, (db) => db.prepare('VACUUM INTO ?').run(file))
  for (const { id } of reading(to, (db) => db.prepare('SELECT id FROM sessions').all())) {
    copyTree(join(from, 'agent-files', id), join(to, 'agent-files', id))
  }
  return blobsIn(to).flatMap(({ session, blob }) => {
    const path = join('blobs', session, blob)
    mkdirSync(join(to, 'blobs', session), { recursive: true, mode: 0o700 })
    try {
      copyFileSync(join(from, path), join(to, path), constants.COPYFILE_FICLONE)
      return []
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
      return path
    }
  })
}

/** A session that is deleted meanwhile takes its blobs with it, so the copy is made again until it settles. */
export function copyStorage(from: string, to: string) {
  for (let before: string[] = []; ;) {
    const missing = copyOnce(from, to)
    if (missing.every((path) => before.includes(path))) return
    before = missing
  }
}
