import { setImmediate as nextTick } from 'node:timers/promises'
import type { Hit, SearchJob, Slice } from './find.ts'
import type { Reader } from './reader.ts'
import type { Thread } from './thread.ts'

/** They take about as long as starting the index's thread does. */
const OWN_SLICES = 15

/**
 * Decides where a search runs. Most take far less time than starting the index's thread, so they are read on the server's
 * own, in slices. A long one goes on in the thread, and so does any that comes while the thread may be writing.
 */
export class Finder {
  readonly #folder: string
  readonly #thread: Thread
  readonly #onFailure: () => void
  #reader: Reader | undefined
  /** Only the thread can mend what the reader failed on, so it then has all searches until the index is idle. */
  #failed = false

  constructor(folder: string, thread: Thread, onFailure: () => void) {
    this.#folder = folder
    this.#thread = thread
    this.#onFailure = onFailure
  }

  async findAll(job: SearchJob, signal?: AbortSignal) {
    const hits: Hit[] = []
    for (let rest: SearchJob | undefined = job, slices = 0; rest && !signal?.aborted; slices++) {
      const own: Slice | undefined = slices < OWN_SLICES ? await this.#read(rest) : undefined
      const slice: Slice = own ?? (await this.#thread.run('find', rest))
      hits.push(...slice.hits)
      rest = slice.rest
    }
    return hits
  }

  /** Call it when files are emptied or replaced, which SQLite may not notice. By default it closes all. */
  closeFiles(numbers?: number[]) {
    this.#reader?.close(numbers)
  }

  /** Call it before files are made, since one may take the name of a file that was removed. */
  closeRemoved() {
    this.#reader?.closeRemoved()
  }

  /** Lets go of the files that it has closed. A removed one keeps its text and its room until then. */
  async releaseClosed() {
    if (!this.#reader) return
    const { collectClosedDatabases } = await import('../../lib/node/closed-databases.ts')
    await collectClosedDatabases()
  }

  idle() {
    this.#failed = false
    this.#reader?.closeOldest()
  }

  async #read(job: SearchJob) {
    const { Reader } = await import('./reader.ts')
    await nextTick()
    if (this.#failed || this.#thread.busy || this.#thread.closed) return undefined
    try {
      return (this.#reader ??= new Reader(this.#folder)).find(job)
    } catch {
      this.#failed = true
      this.closeFiles()
      this.#onFailure()
      return undefined
    }
  }
}
