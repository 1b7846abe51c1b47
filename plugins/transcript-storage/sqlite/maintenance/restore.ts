// A restore brings back old sessions, but must not bring back access that has been taken away since the backup.
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { releaseClosedDatabases } from '../../../../lib/node/closed-databases.ts'
import type { Device } from '../../../../schemas/access.ts'
import { recordRevoked, revokedIn } from '../devices.ts'
import { moveAll, prepareOldCopy } from '../old-copies.ts'
import { BESIDE_STORAGE, copyData, SOURCE, STORED } from './backup.ts'
import { reading } from './inspect.ts'

interface RestoreSteps {
  /** Decides on the backup's own devices, if no database knows today's. */
  keepDevices: (devices: Device[]) => Promise<boolean>
  /** It also puts the backup's checkpoints in the draft. */
  beforeSwap: (draft: string) => Promise<unknown>
}

/** The notes that grant something. */
const GRANTS = `topic IN ('push-subscriptions', 'origins', 'trust', 'shares')`
/** The notes that are used up when they are acted on, which may have happened since. */
const SINGLE_USE = `topic IN ('pairing', 'notification-causes')`

const rowsOf = (db: DatabaseSyncInstance, sql: string): unknown[][] => db.prepare(sql).all().map(Object.values)

/** The push keys are made at a server's first start and never change, so they tell one server's data from another's. */
const identityOf = (db: DatabaseSyncInstance): string | undefined =>
  db.prepare(`SELECT json FROM notes WHERE topic = 'push'`).get()?.json

/** Who has access according to a data folder, if it is of this server and can be read. */
function accessIn(folder: string, identity: string | undefined) {
  try {
    return reading(folder, (db) => {
      if (!identity || identityOf(db) !== identity) return undefined
      return {
        devices: rowsOf(db, 'SELECT id, token_hash, json FROM devices ORDER BY rowid'),
        notes: rowsOf(db, `SELECT topic, key, written, json FROM notes WHERE ${GRANTS}`),
      }
    })
  } catch {
    return undefined
  }
}

/**
 * Gives the copy of a backup today's access: that of the first of `folders` which knows it, less every device that any
 * of them lists as revoked. If none knows it, `keep` decides on the backup's own devices.
 */
async function carryAccess(copy: string, folders: string[], keep: RestoreSteps['keepDevices']) {
  const db = new DatabaseSync(join(copy, 'holdfast.db'))
  try {
    db.exec(`PRAGMA secure_delete = ON; BEGIN; DELETE FROM notes WHERE ${SINGLE_USE}`)
    const current = folders.map((folder) => accessIn(folder, identityOf(db))).find(Boolean)
    // With no word of today's shares, any of the backup's may have been ended.
    db.exec(`DELETE FROM notes WHERE topic = 'shares'`)
    if (current) {
      db.exec(`DELETE FROM devices; DELETE FROM notes WHERE ${GRANTS}`)
      for (const row of current.devices) db.prepare('INSERT INTO devices VALUES (?, ?, ?)').run(...row)
      for (const row of current.notes) db.prepare('INSERT INTO notes VALUES (?, ?, ?, ?)').run(...row)
    }

    function revoke(ids: string[]) {
      recordRevoked(copy, ids)
      for (const id of ids) db.prepare('DELETE FROM devices WHERE id = ?').run(id)
    }
    revoke([copy, ...folders].flatMap(revokedIn))
    const devices = rowsOf(db, 'SELECT json FROM devices').map(([json]): Device => JSON.parse(String(json)))
    if (!current && devices.length > 0 && !(await keep(devices))) revoke(devices.map(({ id }) => id))
    db.exec('COMMIT')
  } finally {
    db.close()
  }
}

/** For the holder of the folder's lock. `oldCopy` is where what it replaces is now, if there was anything. */
export async function restoreData(backup: string, data: string, draft: string, steps: RestoreSteps) {
  const contents = copyData(backup, draft)
  const source = existsSync(join(backup, SOURCE)) ? [readFileSync(join(backup, SOURCE), 'utf8')] : []
  await carryAccess(draft, [data, ...source], steps.keepDevices)
  await steps.beforeSwap(draft)
  await releaseClosedDatabases()

  // A database that the user has removed leaves its blobs and its write-ahead log behind.
  const beside = [...BESIDE_STORAGE, 'checkpoints']
  const replaced = [...STORED, ...beside].filter((name) => existsSync(join(data, name)))
  recordRevoked(data, revokedIn(draft))
  const oldCopy = prepareOldCopy(data, 'restore')
  if (replaced.length > 0) moveAll(replaced, data, oldCopy)
  moveAll([...beside, ...STORED.toReversed()], draft, data)
  return { ...contents, oldCopy: replaced.length > 0 ? oldCopy : undefined }
}
