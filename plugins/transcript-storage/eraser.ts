import type { Blobs } from './blobs.ts'
import type { Database } from './database.ts'
import type { Scrubber } from './scrubber.ts'

const SLICE_EVENTS = 200
const SLICES = [
  `DELETE FROM events WHERE id IN
     (SELECT id FROM events WHERE id BETWEEN ?1 << 32 AND ?1 << 32 | 0xffffffff LIMIT ${SLICE_EVENTS})`,
  'DELETE FROM source_keys WHERE session = ?1 AND key IN (SELECT key FROM source_keys WHERE session = ?1 LIMIT 2000)',
  ...['receipts', 'agent_ids', 'blobs'].map((table) => `DELETE FROM ${table} WHERE session = ?1`),
]

/** Deletes sessions. One is gone at once; its rows go a slice at a time, so that other sessions are not held up. */
export class Eraser {
  readonly #db: Database
  readonly #blobs: Blobs
  readonly #scrubber: Scrubber
  readonly #copies: ((serial: number) => Promise<void>)[] = []
  #last: Promise<void> = Promise.resolve()
  /** The pass that has not begun, and so will cover whatever is removed until then. */
  #next: Promise<void> | undefined

  constructor(db: Database, blobs: Blobs, scrubber: Scrubber) {
    this.#db = db
    this.#blobs = blobs
    this.#scrubber = scrubber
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

  /** Wipes what removed sessions have left in the files, and gives the space back. Deletions in bulk share passes. */
  wipe(): Promise<void> {
    const begin = () => {
      this.#next = undefined
      return this.#pass()
    }
    return (this.#last = this.#next ??= this.#last.then(begin, begin))
  }

  async #pass() {
    const db = this.#db
    const deleted = db.all<{ n: number; id: string }>('SELECT n, id FROM deleted')
    if (deleted.length === 0) return
    for (const { n, id } of deleted) {
      await this.#blobs.removeAll(id)
      const slice = () => {
        const removed = SLICES.map((sql) => db.run(sql, n))
        db.exec('PRAGMA incremental_vacuum')
        return removed.some((rows) => rows >= SLICE_EVENTS)
      }
      while (await db.write(slice));
    }
    try {
      for (const { n } of deleted) for (const wipe of this.#copies) await wipe(n)
    } finally {
      await this.#scrubber.run()
    }
    // Only now, because these rows are what makes the next start try again.
    await db.write(() => deleted.forEach(({ n }) => db.run('DELETE FROM deleted WHERE n = ?', n)))
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }
}
