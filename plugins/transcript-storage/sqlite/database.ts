import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite'
import { join } from 'node:path'
import type { Refusal } from '../../../lib/refusal.ts'
import { damaged, isBusy, isDamage, isTransient, writeFailed } from '../../../lib/node/disk-errors.ts'
import { BUSY_TIMEOUT_MS, openFile, type OpenOptions } from './open.ts'
import type { Reserve } from './reserve.ts'

type Value = string | number | Uint8Array | null

interface WriteOptions<Result> {
  /** Runs before anything else can read, so that a cache never disagrees with the file. */
  committed?: (result: Result) => void
  /** On a full disk it is refused. Any other write may use the reserve. */
  canWait?: boolean
}

interface Write {
  canWait: boolean
  apply(): void
  done(): void
  fail(error: Refusal): void
}

/** The SQLite file. Reads see only what is committed, because a transaction begins and ends within one call. */
export class Database {
  readonly file: string
  /** As `performance.now()` gives it. */
  lastWriteAt = performance.now()
  readonly #db: DatabaseSyncInstance
  readonly #reserve: Reserve
  readonly #statements = new Map<string, StatementSyncInstance>()
  readonly #writes: Write[] = []
  #interrupt: (() => void) | undefined

  constructor(data: string, reserve: Reserve, options: OpenOptions) {
    this.file = join(data, 'holdfast.db')
    this.#reserve = reserve
    this.#db = reserve.spend(() => openFile(this.file, options))
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(...values))
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values))
  }

  /** For use inside `write`. Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#use(sql, (statement) => statement.run(...values)).changes)
  }

  /** For statements that give no rows but need several steps. */
  exec(sql: string) {
    try {
      this.#db.exec(sql)
    } catch (error) {
      throw this.#explained(error)
    }
  }

  /** Commits durably, together with every other write of this tick. `apply` may be rolled back and run again. */
  write<Result>(apply: () => Result, { committed, canWait = false }: WriteOptions<Result> = {}): Promise<Result> {
    return new Promise((resolve, fail) => {
      let result: Result
      const done = () => {
        committed?.(result)
        resolve(result)
      }
      if (this.#writes.push({ canWait, apply: () => void (result = apply()), done, fail }) === 1)
        setImmediate(() => this.#flush())
    })
  }

  /** While another process has the write lock, writes wait here without blocking, and `interrupt` is called for them. */
  holdWrites(interrupt: () => void): () => void {
    this.#interrupt = interrupt
    return () => {
      this.#interrupt = undefined
      this.#flush()
    }
  }

  /** Moves the write-ahead log into the database and empties it. False, at once, if another process still needs it. */
  emptyLog(): boolean {
    this.exec('PRAGMA busy_timeout = 0')
    try {
      return !this.#reserve.spend(() => this.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')!.busy)
    } finally {
      this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`)
    }
  }

  bytes(): number {
    const sql = 'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size'
    return this.get<{ bytes: number }>(sql)!.bytes
  }

  close() {
    this.#interrupt = undefined
    this.#flush()
    try {
      // The driver closes for good only once its statements are collected, which an exit does not wait for.
      this.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)')
    } catch {
      // The write-ahead log stays, and the next start reads it.
    }
    this.#db.close()
  }

  #flush() {
    if (this.#writes.length === 0) return
    this.lastWriteAt = performance.now()
    if (this.#interrupt) this.#interrupt()
    else this.#commit(this.#writes.splice(0))
  }

  /** If a shared transaction fails, each write gets one of its own, so that only the one at fault is refused. */
  #commit(writes: Write[]) {
    const canWait = writes.some((write) => write.canWait)
    try {
      if (canWait) this.#reserve.protect()
      this.run('BEGIN IMMEDIATE')
      for (const write of writes) write.apply()
      this.run('COMMIT')
    } catch (error) {
      if (this.#db.isOpen && this.#db.isTransaction) this.exec('ROLLBACK')
      if (writes.length > 1 && !isBusy((error as Error).cause ?? error))
        for (const write of writes) this.#commit([write])
      else if (!canWait && this.#makeRoom(error)) this.#commit(writes)
      else for (const write of writes) write.fail(writeFailed(error))
      return
    }
    for (const write of writes) write.done()
  }

  #makeRoom(error: unknown) {
    if (!this.#reserve.release(error)) return false
    try {
      // Until the write-ahead log is copied to the database, it cannot start over, and would use up the reserve.
      this.exec('PRAGMA wal_checkpoint(PASSIVE)')
    } catch {
      // It goes further with the next room that is freed.
    }
    return true
  }

  #use<Result>(sql: string, action: (statement: StatementSyncInstance) => Result): Result {
    try {
      let statement = this.#statements.get(sql)
      if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)))
      return action(statement)
    } catch (error) {
      // A statement that has failed would report that failure once more when it is next reset.
      this.#statements.delete(sql)
      throw this.#explained(error)
    }
  }

  #explained(error: unknown) {
    if (isDamage(error)) return damaged(this.file, error)
    return isTransient(error) ? writeFailed(error) : error
  }
}
