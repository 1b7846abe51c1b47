import { randomBytes } from 'node:crypto'
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  renameSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import type { KeeperFiles } from '../files.ts'
import { syncFolder } from '../journal.ts'
import { joinLines, type Line } from '../lines.ts'

const STEP_BYTES = 256 * 1024
/** For what an agent says between the disk filling and its pause, and for drafts. */
const MARGIN_BYTES = 1024 * 1024

/** Room on the disk that is set aside for the backlog, so that a keeper can still write it down when the disk is full. */
export class Reserve {
  readonly #files: KeeperFiles
  #bytes = 0
  /** The last try to grow it failed. */
  short = false

  constructor(files: KeeperFiles) {
    this.#files = files
  }

  /** Grows to hold this much, if the disk has room. */
  cover(bytes: number) {
    this.short = false
    try {
      // Random, since a file system that compresses would set nothing aside for zeros.
      for (; this.#bytes < bytes + MARGIN_BYTES && existsSync(this.#files.record); this.#bytes += STEP_BYTES) {
        // It is made only once, so that it does not reappear in a data folder that is being removed.
        const flag = constants.O_WRONLY | constants.O_APPEND | (this.#bytes > 0 ? 0 : constants.O_CREAT)
        const file = openSync(this.#files.reserve, flag, 0o600)
        try {
          writeFileSync(file, randomBytes(STEP_BYTES))
        } finally {
          closeSync(file)
        }
      }
    } catch {
      this.short = true
    }
  }

  /** Like `cover`, but also gives back what is no longer needed. */
  fit(bytes: number) {
    const enough = bytes + MARGIN_BYTES + STEP_BYTES
    try {
      if (this.#bytes > 2 * enough) truncateSync(this.#files.reserve, (this.#bytes = enough))
    } catch {
      this.#bytes = 0
    }
    this.cover(bytes)
  }

  /** Adds lines to the journal by writing both over the reserve. Freeing it first would let another writer take the room. */
  spend(lines: Line[]) {
    const { journal, reserve } = this.#files
    const content = joinLines([existsSync(journal) ? readFileSync(journal) : '', '\n', ...lines])
    writeFileSync(reserve, content, { flag: 'r+' })
    truncateSync(reserve, Buffer.byteLength(content))
    writeFileSync(reserve, '', { flag: 'r+', flush: true })
    renameSync(reserve, journal)
    syncFolder(dirname(journal))
  }
}
