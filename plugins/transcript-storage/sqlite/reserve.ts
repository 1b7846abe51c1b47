import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { statfsSync, statSync, truncateSync } from 'node:fs'
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { diskFull, isFull, isTransient } from '../../../lib/node/disk-errors.ts'

const MB = 1024 * 1024
/** An agent's whole backlog, in the write-ahead log and again in the database, with room to spare. */
const RESERVE_BYTES = 32 * MB
const STEP_BYTES = MB / 2
/** Refilling leaves this much free, so that work goes on as soon as something is deleted. */
const LEFT_FREE_BYTES = 4 * MB
const REFILL_MS = 2000
/** The `statfs` types of ext4 and XFS, where allocated room is certain to be held. ZFS, for one, only pretends. */
const ALLOCATING = new Set([0xef53, 0x58465342])

/**
 * A file that only takes up room. On a full disk it is shortened, so that Stop and deleting, which must write before
 * they free anything, still work. It grows back when there is room.
 */
export class Reserve {
  readonly #data: string
  readonly #file: string
  /** Room has been given up, and the disk has been full ever since. */
  #drawn = false
  #kept = false
  #timer: NodeJS.Timeout | undefined

  constructor(data: string) {
    this.#data = data
    this.#file = join(data, 'reserve')
  }

  /** Runs a write, and repeats it with more room for as long as it fails for the lack of it. */
  spend<Result>(write: () => Result): Result {
    for (;;) {
      try {
        return write()
      } catch (error) {
        if (!this.release(error)) throw error
      }
    }
  }

  /** Frees some room, if that is the cure for this error and any is left. */
  release(error: unknown): boolean {
    // SQLite reports a write-ahead log's index that cannot grow as a plain I/O error.
    const full = isFull(error) || (isTransient(error) && this.freeBytes() < STEP_BYTES)
    const size = full ? this.#size() : 0
    if (size === 0) return false
    truncateSync(this.#file, Math.max(0, size - STEP_BYTES))
    this.#drawn = true
    this.#refillSoon()
    return true
  }

  /** Called before a write that can wait, so that it does not take the room that was freed for one that cannot. */
  protect() {
    this.#drawn &&= this.freeBytes() < 2 * STEP_BYTES
    if (this.#drawn) throw diskFull()
  }

  freeBytes() {
    const { bavail, bsize } = statfsSync(this.#data)
    return bavail * bsize
  }

  /** Fills it now, and again whenever it has been used, until `close`. */
  keep() {
    this.#kept = true
    return this.#refill()
  }

  close() {
    this.#kept = false
    clearTimeout(this.#timer)
  }

  async #refill() {
    let whole = false
    try {
      const { type, blocks, bsize } = statfsSync(this.#data)
      const wanted = Math.min(RESERVE_BYTES, (blocks * bsize) / 4)
      if (ALLOCATING.has(type) && this.#size() === 0 && this.freeBytes() > 2 * wanted) await this.#allocate(wanted)
      // Random, since a file system that compresses would store zeros in no room at all.
      const filler = randomBytes(STEP_BYTES)
      while (!(whole = this.#size() >= wanted) && this.#kept && this.freeBytes() >= LEFT_FREE_BYTES + MB)
        await appendFile(this.#file, filler, { mode: 0o600 })
    } catch {
      // Whatever keeps it from growing also fails the next commit, which reports it.
    }
    this.#timer = undefined
    if (!whole) this.#refillSoon()
  }

  /** Takes the room without writing to it, which Node has no call for. If that fails, the file is filled instead. */
  async #allocate(bytes: number) {
    await appendFile(this.#file, '', { mode: 0o600 })
    await promisify(execFile)('fallocate', ['--length', String(bytes), this.#file]).catch(() => {})
  }

  #refillSoon() {
    if (this.#kept) this.#timer ??= setTimeout(() => void this.#refill(), REFILL_MS).unref()
  }

  #size() {
    return statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0
  }
}
