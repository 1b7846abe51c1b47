import { existsSync, mkdirSync, rmSync, truncateSync } from 'node:fs'
import { isTransient } from '../../lib/node/disk-errors.ts'
import { shardFile, shardOf, storedShards } from './shard-files.ts'
import { Shard } from './shard.ts'

/** In passages. Until its file is closed, FTS5 keeps half a megabyte for each table to which it has added much. */
const REOPEN_AFTER = 4000

/** A file could not be used and has been emptied. What it held must be indexed again. */
export class Emptied extends Error {}

/**
 * The whole index. It is only a copy of the logs, so there is one cure for a damaged file and a log that was restored
 * from a backup: empty the file.
 */
export class Shards {
  readonly #folder: string
  readonly #open = new Map<number, Shard>()

  constructor(folder: string) {
    this.#folder = folder
  }

  /** The highest first. */
  numbers(): number[] {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    return [...new Set([...storedShards(this.#folder), ...this.#open.keys()])].sort((a, b) => b - a)
  }

  /** An error that is not the disk's empties the file. */
  use<Result>(number: number, action: (shard: Shard) => Result): Result {
    try {
      if (!this.#open.has(number)) this.#open.set(number, new Shard(shardFile(this.#folder, number)))
      const shard = this.#open.get(number)!
      const result = action(shard)
      if (shard.added > REOPEN_AFTER) this.#close(number)
      return result
    } catch (error) {
      this.#close(number)
      if (isTransient(error) || 'syscall' in (error as Error)) throw error
      this.#empty(number)
      throw new Emptied((error as Error).message)
    }
  }

  erase(serial: number) {
    try {
      this.use(shardOf(serial), (shard) => shard.erase(serial))
    } catch {
      // Emptying needs no room on the disk, and no sound file.
      this.#empty(shardOf(serial))
    }
  }

  #close(number: number) {
    this.#open.get(number)?.close()
    this.#open.delete(number)
  }

  /** Not removed: the driver may still have it open, which keeps its content on disk, and which Windows would refuse. */
  #empty(number: number) {
    const file = shardFile(this.#folder, number)
    this.#close(number)
    if (existsSync(file)) truncateSync(file)
    rmSync(`${file}-journal`, { force: true })
  }
}
