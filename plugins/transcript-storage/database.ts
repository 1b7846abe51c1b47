import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite'
import { join } from 'node:path'
import type { Refusal } from '../refusal.ts'
import { damaged, isDamage, mayPass, writeFailed } from './failures.ts'
import { openFile, type OpenOptions } from './open.ts'

type Value = string | number | null

interface Write {
  apply(): void
  done(): void
  fail(error: Refusal): void
}

/** The SQLite file. Reads see only what is committed, because a transaction begins and ends within one call. */
export class Database {
  readonly file: string
  readonly #db: DatabaseSyncInstance
  readonly #statements = new Map<string, StatementSyncInstance>()
  #writes: Write[] = []
  #damage: Refusal | undefined

  constructor(data: string, options: OpenOptions) {
    this.file = join(data, 'holdfast.db')
    this.#db = openFile(this.file, options)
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
    this.#db.exec(sql)
  }

  /**
   * Commits durably, together with every other write of this tick. `committed` runs before anything else can read,
   * so that a cache never disagrees with the file.
   */
  write<Result>(apply: () => Result, committed?: (result: Result) => void): Promise<Result> {
    return new Promise((resolve, fail) => {
      let result: Result
      const done = () => {
        committed?.(result)
        resolve(result)
      }
      if (this.#writes.push({ apply: () => void (result = apply()), done, fail }) === 1)
        setImmediate(() => this.#flush())
    })
  }

  close() {
    this.#flush()
    try {
      // The driver closes for good only once its statements are collected, which an exit does not wait for.
      if (!this.#damage) this.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)')
    } catch {
      // The write-ahead log stays, and the next start reads it.
    }
    this.#db.close()
  }

  #flush() {
    const writes = this.#writes
    if (writes.length === 0) return
    this.#writes = []
    try {
      if (this.#damage) throw this.#damage
      this.run('BEGIN IMMEDIATE')
      for (const write of writes) write.apply()
      this.run('COMMIT')
    } catch (error) {
      if (this.#db.isOpen && this.#db.isTransaction) this.exec('ROLLBACK')
      for (const write of writes) write.fail(writeFailed(error))
      return
    }
    for (const write of writes) write.done()
  }

  #use<Result>(sql: string, action: (statement: StatementSyncInstance) => Result): Result {
    try {
      let statement = this.#statements.get(sql)
      if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)))
      return action(statement)
    } catch (error) {
      // A statement that has failed would report that failure once more when it is next reset.
      this.#statements.delete(sql)
      if (isDamage(error)) throw (this.#damage = damaged(this.file, error))
      throw mayPass(error) ? writeFailed(error) : error
    }
  }
}
