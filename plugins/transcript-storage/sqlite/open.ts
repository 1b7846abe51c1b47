import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Refusal } from '../../../lib/refusal.ts'
import { damaged, isDamage, isFull } from '../../../lib/node/disk-errors.ts'
import { MIGRATIONS } from './format.ts'

/** How long a write waits for another process's. */
export const BUSY_TIMEOUT_MS = 2000

export interface OpenOptions {
  /** Only the holder of the folder's lock may change the format: an older server could be running otherwise. */
  mayMigrate: boolean
  migrations?: string[]
}

/** Opens the database, making it or bringing it up to today's format first. */
export function openFile(file: string, { mayMigrate, migrations = MIGRATIONS }: OpenOptions): DatabaseSyncInstance {
  if (!existsSync(file)) createFile(file, migrations)
  // SQLite would take an emptied file for a new one, and discard its write-ahead log.
  if (statSync(file).size === 0) throw damaged(file)
  const db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS })
  try {
    const format = Number(db.prepare('PRAGMA user_version').get().user_version)
    if (format === 0) throw damaged(file)
    if (format > migrations.length) {
      throw new Refusal(500, 'format_too_new', `${file} was written by a newer Holdfast. Upgrade this one to open it.`)
    }
    db.prepare('SELECT count(*) FROM sqlite_schema').get()
    // A backup is a plain file until it is opened here.
    db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON')
    if (format < migrations.length) {
      if (!mayMigrate) throw new Refusal(500, 'format_too_old', `Run \`holdfast serve\` first, to upgrade ${file}.`)
      keepCopy(db, `${file}.format-${format}`)
      migrate(db, migrations, format)
    }
    // No copy of the text goes to the system's folder for temporary files.
    db.exec('PRAGMA temp_store = MEMORY')
    return db
  } catch (error) {
    if (db.isTransaction) db.exec('ROLLBACK')
    db.close()
    throw isDamage(error) ? damaged(file, error) : error
  }
}

function keepCopy(db: DatabaseSyncInstance, copy: string) {
  try {
    writeFileSync(copy, '', { mode: 0o600 })
    db.prepare('VACUUM INTO ?').run(copy)
  } catch (error) {
    rmSync(copy, { force: true })
    if (!isFull(error)) throw error
    const message = `The upgrade first copies the database to ${copy}, and the disk has no room for that. Free some.`
    throw new Refusal(507, 'no_room_to_upgrade', message, { cause: error })
  }
}

/** Built under another name, so that a file under the real one is either whole or damaged, never half made. */
export function createFile(file: string, migrations: string[]) {
  const draft = `${file}.${randomUUID()}`
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  writeFileSync(draft, '', { mode: 0o600 })
  try {
    const db = new DatabaseSync(draft)
    db.exec('PRAGMA auto_vacuum = INCREMENTAL')
    migrate(db, migrations, 0)
    db.exec('PRAGMA journal_mode = WAL')
    db.close()
    linkSync(draft, file)
  } catch (error) {
    // Another process may have made it meanwhile.
    if (!existsSync(file)) throw error
  } finally {
    rmSync(draft)
  }
}

function migrate(db: DatabaseSyncInstance, migrations: string[], from: number) {
  db.exec(`BEGIN IMMEDIATE; ${migrations.slice(from).join(';')}; PRAGMA user_version = ${migrations.length}; COMMIT`)
}
