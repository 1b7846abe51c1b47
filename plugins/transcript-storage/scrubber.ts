import { closeSync, fdatasync, openSync, readSync, statSync, writeSync } from 'node:fs'
import { setImmediate as nextTick } from 'node:timers/promises'
import { promisify } from 'node:util'
import type { Database } from './database.ts'

const PAGES_PER_SLICE = 512
/** The first byte of a leaf of an index and of a table. No other page of a file under 600 GB starts so. */
const LEAVES = [0x0a, 0x0d]

/** The unused middle of a leaf: after its header and its pointers, before its rows. See sqlite.org/fileformat.html. */
function gapIn(page: Buffer) {
  if (!LEAVES.includes(page[0]!)) return undefined
  return page.subarray(8 + 2 * page.readUInt16BE(3), page.readUInt16BE(5))
}

/**
 * `secure_delete` zeroes a row where it is, but when SQLite spreads rows over pages it leaves old copies of them in the
 * pages' unused middles. Only VACUUM would clear those, and it would stop every session meanwhile. This zeroes them in
 * the file. SQLite never reads those bytes, so a write that is cut short does no harm.
 */
export class Scrubber {
  readonly #db: Database
  /** Open for as long as the database: closing any descriptor of the file would drop SQLite's locks on it. */
  #file: number | undefined

  constructor(db: Database) {
    this.#db = db
  }

  async run() {
    const pageSize = this.#db.get<{ page_size: number }>('PRAGMA page_size')!.page_size
    const file = (this.#file ??= openSync(this.#db.file, 'r+'))
    const [slice, zeros] = [Buffer.alloc(PAGES_PER_SLICE * pageSize), Buffer.alloc(pageSize)]
    for (let start = 0, length = slice.length; length === slice.length; start += length) {
      let changed = false
      this.#withFileStill(() => {
        length = readSync(file, slice, 0, slice.length, start)
        for (let at = 0; at < length; at += pageSize) {
          const gap = gapIn(slice.subarray(at, at + pageSize))
          if (!gap || gap.equals(zeros.subarray(0, gap.length))) continue
          writeSync(file, zeros, 0, gap.length, start + gap.byteOffset)
          changed = true
        }
      })
      await (changed ? promisify(fdatasync)(file) : nextTick())
    }
  }

  close() {
    if (this.#file !== undefined) closeSync(this.#file)
  }

  /** With the write lock held and an empty write-ahead log, no process can change the file. */
  #withFileStill(action: () => void) {
    // A page that stayed in the cache would bring its old middle back with its next write.
    this.#db.exec('PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory; BEGIN IMMEDIATE')
    try {
      if (statSync(`${this.#db.file}-wal`).size > 0) throw new Error(`Another program is using ${this.#db.file}`)
      action()
    } finally {
      this.#db.exec('ROLLBACK')
    }
  }
}
