import type { Blobs } from './blobs.ts'
import type { Database } from './database.ts'

const SLICES = [
  `DELETE FROM events WHERE id IN
     (SELECT id FROM events WHERE id BETWEEN ?1 << 32 AND ?1 << 32 | 0xffffffff LIMIT 200)`,
  'DELETE FROM source_keys WHERE session = ?1 AND key IN (SELECT key FROM source_keys WHERE session = ?1 LIMIT 2000)',
  ...['receipts', 'agent_ids', 'blobs'].map((table) => `DELETE FROM ${table} WHERE session = ?1`),
]

/** Deletes sessions. One is gone at once; its rows go a slice at a time, so that other sessions are not held up. */
export class Eraser {
  readonly #db: Database
  readonly #blobs: Blobs
  readonly #copies: ((serial: number) => Promise<void>)[] = []

  constructor(db: Database, blobs: Blobs) {
    this.#db = db
    this.#blobs = blobs
  }

  /** For whoever keeps a copy of what sessions say. `wipe` is called until it has worked, after a restart too. */
  include(wipe: (serial: number) => Promise<void>) {
    this.#copies.push(wipe)
  }

  async remove(id: string) {
    await this.#db.write(() => {
      this.#db.run('INSERT INTO deleted SELECT n, id FROM sessions WHERE id = ?', id)
      this.#db.run('DELETE FROM sessions WHERE id = ?', id)
    })
  }

  /** Wipes what removed sessions have left in the files, and gives the space back. */
  async wipe() {
    const db = this.#db
    const deleted = db.all<{ n: number; id: string }>('SELECT n, id FROM deleted')
    for (const { n, id } of deleted) {
      await this.#blobs.removeAll(id)
      const slice = (sql: string) => {
        const removed = db.run(sql, n)
        db.exec('PRAGMA incremental_vacuum')
        return removed
      }
      for (const sql of SLICES) while (await db.write(() => slice(sql)));
      // Until nothing is left anywhere, the row in `deleted` must stay: it is what makes the next start try again.
      db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
      for (const wipe of this.#copies) await wipe(n)
      await db.write(() => db.run('DELETE FROM deleted WHERE n = ?', n))
    }
    if (deleted.length > 0) db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }
}
