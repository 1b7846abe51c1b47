import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { damaged, isDamage } from '../../../../lib/node/disk-errors.ts'
import { isIntact } from '../blobs.ts'

/** Reads a database of any format, beside a running server or not, and never changes it. */
export function reading<Result>(folder: string, read: (db: DatabaseSyncInstance) => Result) {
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
export const verifyDatabase = (folder: string) =>
  reading(folder, (db) => {
    const { quick_check: verdict } = db.prepare('PRAGMA quick_check(1)').get()
    if (verdict !== 'ok' || !db.prepare('PRAGMA user_version').get().user_version)
      throw damaged(join(folder, 'holdfast.db'))
    return Number(db.prepare('SELECT count(*) AS count FROM sessions').get().count)
  })

/** Each blob's path from the data folder, and the size that it should have. */
export function blobsIn(folder: string) {
  const sql = 'SELECT s.id AS session, b.id AS blob, b.bytes FROM blobs b JOIN sessions s ON b.session = n'
  const rows: { session: string; blob: string; bytes: number }[] = reading(folder, (db) => db.prepare(sql).all())
  return rows.map(({ session, blob, bytes }) => ({ path: join('blobs', session, blob), bytes }))
}

/** The files that are gone or cut short in `folder`, named as they lie in `original`, for the user to put back. */
export const missingFiles = (folder: string, original = folder) =>
  blobsIn(folder).flatMap(({ path, bytes }) => (isIntact(join(folder, path), bytes) ? [] : join(original, path)))

/** What an operation has found in a data folder. */
export interface Contents {
  sessions: number
  missingFiles: string[]
}

/** Throws for any damage, even a wiped page that `verifyDatabase` cannot see and that leaves a backup worth making. */
export function inspectData(data: string): Contents {
  const sessions = verifyDatabase(data)
  if (reading(data, (db) => db.prepare(`SELECT 1 FROM events WHERE instr(CAST(json AS BLOB), x'00')`).get()))
    throw damaged(join(data, 'holdfast.db'))
  return { sessions, missingFiles: missingFiles(data) }
}
