// Content-addressed objects and the list of snapshots, in a SQLite file of their own.
//
// An object is a file's bytes, a link's target or a tree. `refs` counts the trees and snapshots that name it. A tree is
// stored after all that it names, so whoever finds a tree has everything under it. An object with no refs is garbage:
// work that fails or is killed leaves nothing else behind, and `sweep` removes it.
import { createHash, randomUUID } from 'node:crypto'
import { closeSync, existsSync, mkdirSync, openSync, statfsSync } from 'node:fs'
import { join } from 'node:path'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'
import { Refusal } from '../../../lib/refusal.ts'
import type { Snapshot } from './types.ts'

export const storeFolder = (data: string) => join(data, 'checkpoints')
export const storeFile = (data: string) => join(storeFolder(data), 'snapshots.db')
export const hasSnapshots = (data: string) => existsSync(storeFile(data))
/** A tree hashes apart from a file with the same bytes, which would not keep the tree's children alive. */
export const hashOf = (bytes: Buffer, isTree = false) =>
  createHash('sha256')
    .update(isTree ? 't' : 'f')
    .update(bytes)
    .digest('base64url')
export const diskFull = () =>
  new Refusal(507, 'disk_full', 'The disk is too full for checkpoints. Free some space.', { retry: true })

/** Long work commits this often, so that the WAL stays small. */
const BATCH_BYTES = 2 * 2 ** 20
/** About what an object's rows take beside its content. */
const ROW_BYTES = 120

// A full auto-vacuum cuts freed pages off the file, and a fast secure delete zeroes freed parts of the others.
const SCHEMA = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA secure_delete = FAST;
  PRAGMA journal_size_limit = ${2 * BATCH_BYTES};
  CREATE TABLE IF NOT EXISTS objects (
    id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, refs INTEGER NOT NULL, bytes INTEGER NOT NULL);
  CREATE INDEX IF NOT EXISTS garbage ON objects (id) WHERE refs = 0;
  CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY, children TEXT, data BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS snapshots (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, folder TEXT NOT NULL, at INTEGER NOT NULL,
    head TEXT, tree TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS snapshots_by_owner ON snapshots (owner);`

/** A folder at one moment, as the hash of its tree. */
export interface Capture extends Pick<Snapshot, 'folder' | 'head'> {
  tree: string
}
export type StoredSnapshot = Snapshot & Capture

type Value = string | number | Buffer | null

export class Store {
  readonly folder: string
  readonly #db: DatabaseSyncInstance
  readonly #statements = new Map<string, StatementSyncInstance>()
  readonly #freeBytes: number
  #uncommittedBytes = 0

  constructor(data: string, freeBytes: number) {
    this.folder = storeFolder(data)
    this.#freeBytes = freeBytes
    mkdirSync(this.folder, { recursive: true, mode: 0o700 })
    if (!hasSnapshots(data)) closeSync(openSync(storeFile(data), 'a', 0o600))
    this.#db = new DatabaseSync(storeFile(data), { timeout: 100 })
    try {
      if (!this.#get<{ page_count: number }>('PRAGMA page_count')?.page_count)
        this.#db.exec('PRAGMA auto_vacuum = FULL')
      this.#db.exec(SCHEMA)
    } catch (error) {
      this.#db.close()
      throw error
    }
  }

  close = () => this.#db.close()

  has = (hash: string) => this.#get('SELECT 1 FROM objects WHERE hash = ?', hash) !== undefined

  /** Stores an object unless it is there, and gives its hash. A tree has `children`, the objects that it names. */
  put(bytes: Buffer, children?: string[]): string {
    const hash = hashOf(bytes, children !== undefined)
    if (this.has(hash)) return hash
    if (this.#uncommittedBytes === 0) {
      const { bavail, blocks, bsize } = statfsSync(this.folder)
      if (bavail * bsize < Math.min(this.#freeBytes, (blocks * bsize) / 10)) throw diskFull()
    }
    // A small output buffer, since the default one costs more than most files do.
    const data = deflateRawSync(bytes, { level: 1, chunkSize: Math.min(bytes.length + 64, 2 ** 16) })
    const ids = children?.map((child) => this.#addRef(child)) ?? []
    const size = data.length + ROW_BYTES
    const { lastInsertRowid } = this.#run('INSERT INTO objects (hash, refs, bytes) VALUES (?, 0, ?)', hash, size)
    this.#run('INSERT INTO contents VALUES (?, ?, ?)', Number(lastInsertRowid), JSON.stringify(ids), data)
    this.#count(size)
    return hash
  }

  read(hash: string, isTree = false): Buffer {
    const row = this.#get<{ data: Uint8Array }>(
      'SELECT data FROM objects JOIN contents USING (id) WHERE hash = ?',
      hash,
    )
    const bytes = row && inflateRawSync(row.data)
    if (bytes && hashOf(bytes, isTree) === hash) return bytes
    throw new Refusal(500, 'checkpoint_damaged', 'This checkpoint is damaged, and cannot be used.')
  }

  addSnapshot(owner: string, { folder, head, tree }: Capture): Snapshot {
    const [id, at] = [randomUUID(), Date.now()]
    this.#addRef(tree)
    this.#run('INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?)', id, owner, folder, at, head ?? null, tree)
    return { id, owner, folder, at, head }
  }

  snapshot(id: string): StoredSnapshot | undefined {
    const row = this.#get<StoredSnapshot>('SELECT id, owner, folder, at, head, tree FROM snapshots WHERE id = ?', id)
    return row && { ...row, head: row.head ?? undefined }
  }

  snapshotsOf = (owner: string) =>
    this.#all<{ id: string }>('SELECT id FROM snapshots WHERE owner = ? ORDER BY seq', owner).map(({ id }) => id)

  oldest = () => this.#get<{ id: string }>('SELECT id FROM snapshots ORDER BY seq LIMIT 1')?.id

  removeSnapshot(id: string) {
    this.#run('UPDATE objects SET refs = refs - 1 WHERE hash = (SELECT tree FROM snapshots WHERE id = ?)', id)
    this.#run('DELETE FROM snapshots WHERE id = ?', id)
  }

  /** Removes garbage, and what only it named. Commits. */
  sweep() {
    const next = 'SELECT id, bytes, children FROM objects JOIN contents USING (id) WHERE refs = 0 LIMIT 100'
    for (let rows; (rows = this.#all<{ id: number; bytes: number; children: string }>(next)).length > 0;) {
      for (const { id, bytes, children } of rows) {
        for (const child of JSON.parse(children) as number[]) {
          this.#run('UPDATE objects SET refs = refs - 1 WHERE id = ?', child)
        }
        this.#run('DELETE FROM objects WHERE id = ?', id)
        this.#run('DELETE FROM contents WHERE id = ?', id)
        this.#count(bytes)
      }
    }
    this.commit()
  }

  totalBytes = () =>
    this.#get<{ bytes: number }>('SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size')
      ?.bytes ?? 0

  /** All that an owner's snapshots need, shared or not. */
  bytesOf(owner: string) {
    const sql = `
      WITH RECURSIVE needed (id) AS (
        SELECT objects.id FROM snapshots JOIN objects ON hash = tree WHERE owner = ?
        UNION SELECT value FROM needed JOIN contents USING (id), json_each(children))
      SELECT total(bytes) AS bytes FROM needed JOIN objects USING (id)`
    return this.#get<{ bytes: number }>(sql, owner)?.bytes ?? 0
  }

  commit() {
    if (this.#db.isTransaction) this.#db.exec('COMMIT')
    this.#uncommittedBytes = 0
  }

  rollBack() {
    if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    this.#uncommittedBytes = 0
  }

  /** Makes every commit so far survive a power cut, by one more commit that waits for the disk. */
  sync() {
    try {
      this.#db.exec('PRAGMA synchronous = FULL; PRAGMA user_version = 1')
    } finally {
      this.#db.exec('PRAGMA synchronous = NORMAL')
    }
  }

  /** SQLite can leave a stray copy of a deleted row in a page, which only a vacuum clears. The mark is in the file. */
  markForVacuum = () => this.#db.exec('PRAGMA application_id = 1')

  /** Vacuums if that is due, and the store is no larger than this and has room for a copy. Says whether it did. */
  vacuum(maxBytes: number) {
    const bytes = this.totalBytes()
    const { bavail, bsize } = statfsSync(this.folder)
    if (bytes > maxBytes || bavail * bsize < 3 * bytes) return false
    if (!this.#get<{ application_id: number }>('PRAGMA application_id')?.application_id) return false
    this.#db.exec('VACUUM; PRAGMA application_id = 0')
    return true
  }

  /** Empties the WAL into the file. False if a backup is still reading the WAL. */
  flush = () => this.#get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy === 0

  #addRef(hash: string) {
    const row = this.#get<{ id: number }>('SELECT id FROM objects WHERE hash = ?', hash)
    if (!row) throw new Error(`The object ${hash} is not stored`)
    this.#run('UPDATE objects SET refs = refs + 1 WHERE id = ?', row.id)
    return row.id
  }

  #count(bytes: number) {
    this.#uncommittedBytes += bytes
    if (this.#uncommittedBytes >= BATCH_BYTES) this.commit()
  }

  #prepared(sql: string) {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  #all = <Row>(sql: string, ...values: Value[]) => this.#prepared(sql).all(...values) as Row[]

  #get = <Row>(sql: string, ...values: Value[]): Row | undefined => this.#all<Row>(sql, ...values)[0]

  #run(sql: string, ...values: Value[]) {
    if (!this.#db.isTransaction) this.#db.exec('BEGIN IMMEDIATE')
    return this.#prepared(sql).run(...values)
  }
}

/**
 * Copies the store as of one moment into another data folder, even while a server writes to it. It blocks, so it is for
 * another process. Copy the transcripts first: the copy then has every snapshot that they name.
 */
export function copySnapshots(data: string, toData: string) {
  if (!hasSnapshots(data)) return
  mkdirSync(storeFolder(toData), { recursive: true, mode: 0o700 })
  closeSync(openSync(storeFile(toData), 'wx', 0o600))
  const db = new DatabaseSync(storeFile(data), { readOnly: true, timeout: 10_000 })
  try {
    db.prepare('VACUUM INTO ?').run(storeFile(toData))
  } finally {
    db.close()
  }
}
