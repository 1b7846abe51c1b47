import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Database } from './database.ts'
import type { Reserve } from './reserve.ts'

const PROGRAM = fileURLToPath(import.meta.resolve('#plugins/transcript-storage/sqlite/vacuum-process.js'))
const QUIET_MS = 30_000
/** A database up to this size is rewritten in a few hundredths of a second, so it need not wait. */
const SMALL_BYTES = 4 * 1024 * 1024
/** The new file is built apart, then goes through the write-ahead log. */
const ROOM_FACTOR = 2.5

export interface VacuumOptions {
  /** How long nothing must have been written. */
  quietMs?: number
  warn?: (error: unknown, message: string) => void
}

/**
 * `secure_delete` zeroes a row where it is, but when SQLite spreads rows over pages it can leave old copies in a page's
 * unused part. Only VACUUM clears those. It blocks every write, so it runs when the server is quiet, and the first
 * write that comes ends it. It is then tried again at the next quiet moment.
 */
export class Vacuum {
  readonly #db: Database
  readonly #reserve: Reserve
  readonly #quietMs: number
  readonly #warn: VacuumOptions['warn']
  #timer: NodeJS.Timeout | undefined
  #child: ChildProcess | undefined
  #closed = false

  constructor(db: Database, reserve: Reserve, { quietMs = QUIET_MS, warn }: VacuumOptions) {
    this.#db = db
    this.#reserve = reserve
    this.#quietMs = quietMs
    this.#warn = warn
  }

  /** For use inside a write, so that it is still due after a restart. */
  markDue() {
    this.#db.run(`INSERT INTO upkeep VALUES ('vacuum', 1) ON CONFLICT DO UPDATE SET requests = requests + 1`)
  }

  /** Does it if it is due: now if that is quick, or else when the server is quiet. */
  async schedule() {
    try {
      const requests = this.#requests()
      if (!requests) return
      if (this.#child || this.#db.bytes() > SMALL_BYTES || !this.#canStart()) return this.#later()
      this.#db.exec('VACUUM')
      await this.#finish(requests)
    } catch (error) {
      this.#failed(error)
    }
  }

  close() {
    this.#closed = true
    clearTimeout(this.#timer)
    this.#child?.kill('SIGKILL')
  }

  #later(ms = this.#quietMs) {
    clearTimeout(this.#timer)
    if (this.#closed) return
    this.#timer = setTimeout(() => void this.#runIfQuiet().catch((error: unknown) => this.#failed(error)), ms).unref()
  }

  async #runIfQuiet() {
    const requests = this.#requests()
    if (!requests) return
    const left = this.#db.lastWriteAt + this.#quietMs - performance.now()
    if (left > 0) return this.#later(left)
    if (this.#child || !this.#canStart()) return this.#later()

    // The copy that it builds has every conversation, so it stays in the data folder.
    const env = { SQLITE_TMPDIR: dirname(this.#db.file), TMP: dirname(this.#db.file) }
    const child = (this.#child = spawn(process.execPath, [PROGRAM, this.#db.file], { env, windowsHide: true }))
    const resume = this.#db.holdWrites(() => child.kill('SIGKILL'))
    let complaint = ''
    child.stdout.once('data', resume)
    child.stderr.on('data', (text) => (complaint += text))
    const [code] = await once(child, 'close').finally(() => {
      this.#child = undefined
      resume()
    })
    if (code === 0) return this.#finish(requests)
    // Gives back the room that the unfinished copy took.
    this.#db.emptyLog()
    if (!child.killed) throw new Error(complaint)
    this.#later()
  }

  #canStart() {
    return this.#reserve.freeBytes() > this.#db.bytes() * ROOM_FACTOR && this.#db.emptyLog()
  }

  /** A deletion that came meanwhile leaves it due. */
  async #finish(requests: number) {
    const db = this.#db
    const clear = () => db.run(`DELETE FROM upkeep WHERE job = 'vacuum' AND requests = ?`, requests)
    if (!db.emptyLog() || !(await db.write(clear))) this.#later()
  }

  #requests() {
    return this.#db.get<{ requests: number }>(`SELECT requests FROM upkeep WHERE job = 'vacuum'`)?.requests
  }

  #failed(error: unknown) {
    if (this.#closed) return
    this.#warn?.(error, 'The database could not be rewritten after a deletion')
    this.#later(this.#quietMs * 100)
  }
}
