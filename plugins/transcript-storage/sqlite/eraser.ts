import pLimit from 'p-limit'
import type { PendingWipe } from '../../../schemas/housekeeping.ts'
import type { SessionEraser, Wipe } from '../storage.ts'
import type { Database } from './database.ts'
import { isDamage, writeFailed } from '../../../lib/node/disk-errors.ts'
import { checkNotDeleted } from './sessions.ts'
import type { Vacuum, VacuumOptions } from './vacuum.ts'

const RETRY_MS = 1000
const GONE = 'The session is deleted, but its text is still on the disk'
const WIPING: PendingWipe = { code: 'wiping', message: `${GONE}. It is being wiped.` }
const IN_USE: PendingWipe = {
  code: 'database_in_use',
  message: `${GONE}, because a backup or another program is reading the database. It is wiped when that ends.`,
}
const DAMAGED: PendingWipe = {
  code: 'storage_damaged',
  message: `${GONE}, because the database is damaged. To wipe it, stop the server and run \`holdfast repair\`.`,
}

const SLICE_EVENTS = 200
const SLICES = [
  `DELETE FROM events WHERE id IN
     (SELECT id FROM events WHERE id BETWEEN ?1 << 32 AND ?1 << 32 | 0xffffffff LIMIT ${SLICE_EVENTS})`,
  'DELETE FROM source_keys WHERE session = ?1 AND key IN (SELECT key FROM source_keys WHERE session = ?1 LIMIT 2000)',
  ...['receipts', 'agent_ids', 'blobs'].map((table) => `DELETE FROM ${table} WHERE session = ?1`),
]

interface Deleted {
  n: number
  id: string
}

/**
 * Deletes sessions. One is gone at once, and is listed in `deleted` until its text is wiped too. Its rows go a slice
 * at a time, so that other sessions are not held up.
 */
export class Eraser implements SessionEraser {
  readonly #db: Database
  readonly #vacuum: Vacuum
  readonly #warn: VacuumOptions['warn']
  readonly #copies: Wipe[] = []
  /** Why the last pass left a session unwiped, by its serial. */
  readonly #delays = new Map<number, PendingWipe>()
  readonly #serially = pLimit(1)
  /** The pass that has not begun, and so will cover whatever is removed until then. */
  #next: Promise<boolean> | undefined
  #retry: NodeJS.Timeout | undefined
  #closed = false

  constructor(db: Database, vacuum: Vacuum, warn: VacuumOptions['warn']) {
    this.#db = db
    this.#vacuum = vacuum
    this.#warn = warn
  }

  include(wipe: Wipe) {
    this.#copies.push(wipe)
  }

  async remove(id: string) {
    await this.#db.write(() => {
      this.#db.run('INSERT INTO deleted SELECT n, id FROM sessions WHERE id = ?', id)
      this.#db.run('DELETE FROM sessions WHERE id = ?', id)
    })
  }

  /** Deletions in bulk share passes. */
  wipe(): Promise<boolean> {
    return (this.#next ??= this.#serially(async () => {
      this.#next = undefined
      clearTimeout(this.#retry)
      let passed = true
      await this.#pass().catch((error: unknown) => {
        passed = false
        if (!this.#closed) this.#warn?.(error, 'Deleted sessions could not be wiped')
      })
      const worthRetrying = [...this.#delays.values()].some((delay) => delay !== DAMAGED)
      if (worthRetrying && !this.#closed) this.#retry = setTimeout(() => void this.wipe(), RETRY_MS).unref()
      return passed && this.#delays.size === 0
    }))
  }

  async pending(id: string): Promise<PendingWipe | undefined> {
    const row = this.#db.get<Deleted>('SELECT n FROM deleted WHERE id = ?', id)
    return row && (this.#delays.get(row.n) ?? WIPING)
  }

  async checkFree(id: string) {
    checkNotDeleted(this.#db, id)
  }

  close() {
    this.#closed = true
    clearTimeout(this.#retry)
  }

  async #pass() {
    const db = this.#db
    const wiped: Deleted[] = []
    for (const session of db.all<Deleted>('SELECT n, id FROM deleted')) {
      // While a reader needs the old pages, overwriting them would only lengthen the write-ahead log.
      await this.#attempt([session], async () => db.emptyLog() && wiped.push(await this.#wipeOne(session)) > 0)
    }
    if (wiped.length > 0) await this.#attempt(wiped, async () => db.emptyLog() && this.#forget(wiped))
    await this.#vacuum.schedule()
    if (wiped.length > 0) db.emptyLog()
  }

  /** Runs a step, which resolves with false if a reader is in its way, and notes what keeps these sessions waiting. */
  async #attempt(sessions: Deleted[], step: () => Promise<boolean>) {
    const delay = await step().then(
      (done) => (done ? undefined : IN_USE),
      (error: unknown): PendingWipe => {
        const isNews = sessions.some(({ n }) => (this.#delays.get(n) ?? IN_USE) === IN_USE)
        if (isNews && !this.#closed) this.#warn?.(error, 'A deleted session is not wiped yet')
        return isDamage(error) ? DAMAGED : { code: 'wipe_failed', message: `${GONE}. ${writeFailed(error).message}` }
      },
    )
    for (const { n } of sessions) {
      if (delay) this.#delays.set(n, delay)
      else this.#delays.delete(n)
    }
  }

  /** A place that fails does not keep the others from being wiped. */
  async #wipeOne(session: Deleted) {
    const wipes: Wipe[] = [...this.#copies, (n) => this.#deleteRows(n)]
    const failures: unknown[] = []
    for (const wipe of wipes) await wipe(session.n, session.id).catch((error: unknown) => failures.push(error))
    if (failures.length > 0) throw failures[0]
    return session
  }

  async #deleteRows(n: number) {
    const db = this.#db
    const slice = () => {
      const removed = SLICES.map((sql) => db.run(sql, n))
      db.exec('PRAGMA incremental_vacuum')
      return removed.some((rows) => rows >= SLICE_EVENTS)
    }
    while (await db.write(slice));
  }

  /** Comes last, because these rows are what makes the next start try again. */
  #forget(sessions: Deleted[]) {
    return this.#db.write(() => {
      for (const { n } of sessions) this.#db.run('DELETE FROM deleted WHERE n = ?', n)
      this.#vacuum.markDue()
      return true
    })
  }
}
