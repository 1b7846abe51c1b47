import type { FastifyBaseLogger } from 'fastify'
import { existsSync, statSync } from 'node:fs'
import { isFleetProblem, unlessDeleted, type Refusal } from '../../lib/refusal.ts'
import { parseEntry, type LogMark, type StorageReader } from '../transcript-storage/index.ts'
import { Finder } from './finder.ts'
import { shardFile, shardOf } from './shard-files.ts'
import { Thread } from './thread.ts'
import type { Page } from './worker.ts'

/** Room for any two entries, since a page repeats the last of the one before. */
const PAGE_BYTES = 512 * 1024

/** In milliseconds: how long nothing has happened when the index is brought up to date and its thread is ended. */
const QUIET = 30_000
/** A server that is never quiet does so after this many times as long. */
const PATIENCE = 10

/** Another machine's log cannot be read while the fleet's database is away. Its return counts as a change. */
const unlessUnavailable = (error: unknown) => (isFleetProblem(error) ? undefined : unlessDeleted(error))

const unlessLost = (error: unknown) => (isFleetProblem(error) ? Promise.reject(error) : undefined)

/** It changes when a file in the folder comes or goes. */
function stampOf(folder: string) {
  try {
    const { ino, mtimeMs } = statSync(folder)
    return `${ino} ${mtimeMs}`
  } catch {
    return undefined
  }
}

/** Keeps the index in step with the logs: at once for a search, otherwise when the server has a quiet moment. */
export class Indexer {
  readonly thread: Thread
  /** For use within `using`. */
  readonly finder: Finder
  /** Counts the times that part of the index was lost. A search during which it changes may have missed something. */
  losses = 0
  /** In percent of the logs' bytes, while it catches up. */
  progress = 0
  readonly #storage: StorageReader
  readonly #folder: string
  readonly #log: FastifyBaseLogger
  readonly #quiet: number
  /** Counts commits and losses. The index has everything up to `#reached`. */
  #version = 1
  #reached = 0
  #pass: Promise<void> | undefined
  #users = 0
  #timer: NodeJS.Timeout | undefined
  #due = 0
  /** The folder as it was when the index was last in use. */
  #stamp: string | undefined
  /** Resolves once the files that someone else has removed are no longer open. */
  #released: Promise<unknown> | undefined

  constructor(storage: StorageReader, folder: string, log: FastifyBaseLogger, quiet = QUIET) {
    this.#storage = storage
    this.#folder = folder
    this.#log = log
    this.#quiet = quiet
    this.thread = new Thread(folder, (error) => log.error(error, 'The search index failed'))
    this.finder = new Finder(folder, this.thread, () => this.#lost())
  }

  changed() {
    this.#version++
    this.#postponeIdle()
  }

  async erase(serial: number) {
    this.#checkFolder()
    this.finder.closeFiles([shardOf(serial)])
    if (this.thread.running || existsSync(shardFile(this.#folder, shardOf(serial)))) {
      this.#lost()
      await this.using(() => this.thread.run('erase', serial))
    }
    await this.#released
  }

  /** Resolves when the index has all that is committed now, unless `losses` has changed meanwhile. */
  async catchUp() {
    for (const wanted = this.#version; this.#reached < wanted;) {
      await (this.#pass ??= this.using(() => this.#runPass()).finally(() => (this.#pass = undefined)))
    }
  }

  /** Keeps the thread for `work`, and starts it over if that meets a damaged file, which is empty by then. */
  async using<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#checkFolder()
    this.#users++
    try {
      for (let tries = 1; ; tries++) {
        try {
          return await work()
        } catch (error) {
          if ((error as Refusal).code !== 'index_damaged') throw error
          this.#log.warn(error, 'Part of the search index is built afresh')
          this.#replaced()
          if (tries > 3) throw error
        }
      }
    } finally {
      if (--this.#users === 0) this.#stamp = stampOf(this.#folder)
      this.#postponeIdle()
    }
  }

  /** Restarts the idle timer, up to its deadline. */
  #postponeIdle() {
    if (this.thread.closed) return
    const now = performance.now()
    if (!this.#timer) {
      this.#due = now + this.#quiet * PATIENCE
      this.#timer = setTimeout(() => void this.#settle(), this.#quiet).unref()
    } else if (now < this.#due) this.#timer.refresh()
  }

  async close() {
    clearTimeout(this.#timer)
    this.finder.closeFiles()
    await this.thread.close()
    await this.#pass?.catch(() => {})
  }

  /** Starts afresh if someone else has removed or replaced files since the index was last in use. */
  #checkFolder() {
    if (this.#users > 0) return
    const stamp = stampOf(this.#folder)
    if (stamp === this.#stamp) return
    this.#stamp = stamp
    this.#replaced()
    this.#released = Promise.allSettled([this.#released, this.thread.end(), this.finder.releaseClosed()])
  }

  #lost() {
    this.losses++
    this.changed()
  }

  #replaced() {
    this.finder.closeFiles()
    this.#lost()
  }

  async #settle() {
    this.#timer = undefined
    if (this.#reached < this.#version)
      await this.catchUp().catch((error: unknown) => this.#log.warn(error, 'The search index is behind'))
    if (this.#users > 0) return
    this.finder.idle()
    await this.thread.end()
  }

  async #runPass() {
    const version = this.#version
    const before = this.losses
    const logs = await this.#storage.sessions.marks()
    this.finder.closeRemoved()
    const { behind, emptied } = await this.thread.run('compare', logs)
    // A deletion came in between, so these logs may include one that is gone.
    const overtaken = before !== this.losses
    if (emptied) {
      this.finder.closeFiles()
      this.losses++
    }
    if (overtaken) return
    const losses = this.losses
    const total = logs.reduce((sum, { bytes }) => sum + bytes, 0)
    let left = behind.reduce((sum, { log, head }) => sum + log.bytes * (1 - head / log.head), 0)
    for (let { log, head } of behind) {
      do {
        this.progress = Math.max(0, Math.min(99, Math.floor(100 * (1 - left / total))))
        const reached = await this.#addPage(log, head)
        if (losses !== this.losses) return
        left -= (log.bytes * (reached - head)) / log.head
        head = reached
      } while (head < log.head)
    }
    this.#reached = version
  }

  /** Resolves with the index's new head. A session that was deleted meanwhile, or is out of reach, counts as done. */
  async #addPage(log: LogMark, head: number) {
    const { losses } = this
    const page = await this.#readPage(log, head).catch(unlessUnavailable)
    // Another session's deletion may have taken what the index had of this one.
    if (losses !== this.losses) return head
    return page ? this.thread.run('add', log, head, page) : log.head
  }

  /** The entries from `head` on. Originals can be huge, so the page ends early once it has enough of those. */
  async #readPage({ id, head: to }: LogMark, head: number) {
    const { log } = this.#storage
    const page: Page = []
    let bytes = 0
    for (const entry of await log.read(id, { from: Math.max(head, 1), to, bytes: PAGE_BYTES })) {
      const { pos, full } = parseEntry(entry)
      const original = full && pos > head ? await log.original(id, full).catch(unlessLost) : undefined
      page.push({ entry, original })
      if ((bytes += original?.length ?? 0) > PAGE_BYTES) break
    }
    return page
  }
}
