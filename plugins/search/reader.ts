import { existsSync } from 'node:fs'
import { find, type Budget, type SearchJob } from './find.ts'
import { shardFile, storedShards } from './shard-files.ts'
import { Shard } from './shard.ts'

/** Sessions wait for a slice. One lookup cannot pause, and takes longer the larger its part is. */
const SLICE: Budget = { ms: 4, passages: 30_000 }
/** So many of the newest files stay open while nobody searches. */
const KEPT_OPEN = 24

/** Searches the index on the server's own thread. It writes nothing, and holds a lock only within a call. */
export class Reader {
  readonly #folder: string
  readonly #open = new Map<number, Shard>()

  constructor(folder: string) {
    this.#folder = folder
  }

  find(job: SearchJob) {
    return find(this, job, SLICE)
  }

  numbers() {
    return storedShards(this.#folder)
  }

  use<Result>(number: number, action: (shard: Shard) => Result): Result {
    if (!this.#open.has(number)) this.#open.set(number, new Shard(shardFile(this.#folder, number), { readOnly: true }))
    return action(this.#open.get(number)!)
  }

  close(numbers = [...this.#open.keys()]) {
    for (const number of numbers) {
      this.#open.get(number)?.close()
      this.#open.delete(number)
    }
  }

  closeRemoved() {
    this.close([...this.#open.keys()].filter((number) => !existsSync(shardFile(this.#folder, number))))
  }

  closeOldest() {
    this.close([...this.#open.keys()].sort((a, b) => b - a).slice(KEPT_OPEN))
  }
}
