import pLimit, { type LimitFunction } from 'p-limit'

/** Runs the jobs of each key one at a time, in order. A key with no jobs takes no memory. */
export class KeyedQueue<Key> {
  readonly #queues = new Map<Key, { limit: LimitFunction; jobs: number }>()

  async run<Result>(key: Key, job: () => Result | Promise<Result>): Promise<Result> {
    const queue = this.#queues.get(key) ?? { limit: pLimit(1), jobs: 0 }
    this.#queues.set(key, queue)
    queue.jobs++
    try {
      return await queue.limit(job)
    } finally {
      if (--queue.jobs === 0) this.#queues.delete(key)
    }
  }

  isBusy(key: Key) {
    return this.#queues.has(key)
  }

  /** Waits for the jobs that have been given so far. */
  async drain() {
    await Promise.all([...this.#queues.values()].map(({ limit }) => limit(() => {})))
  }
}

/** Starts a job, unless `running` has one for this key: then the callers share its result. */
export function shareJob<Result>(running: Map<string, Promise<Result>>, key: string, start: () => Promise<Result>) {
  const job = running.get(key) ?? start().finally(() => running.delete(key))
  running.set(key, job)
  return job
}
