import { Worker } from 'node:worker_threads'
import { Refusal } from '../../lib/refusal.ts'
import type { Failure, Jobs } from './worker.ts'

interface Reply {
  result?: unknown
  failure?: Failure
}

const ENDED: Failure = { statusCode: 503, code: 'search_stopped', message: 'The search was cut short. Try again.' }

/** Runs jobs on the index's thread, in order. The thread exists only from a job until `end`. */
export class Thread {
  readonly #folder: string
  readonly #onError: (error: Error) => void
  #running: { worker: Worker; waiting: ((reply: Reply) => void)[]; exited: Promise<void> } | undefined
  closed = false

  constructor(folder: string, onError: (error: Error) => void) {
    this.#folder = folder
    this.#onError = onError
  }

  get running() {
    return !!this.#running
  }

  async run<Job extends keyof Jobs>(job: Job, ...input: Parameters<Jobs[Job]>): Promise<ReturnType<Jobs[Job]>> {
    const { result, failure } = await new Promise<Reply>((reply) => {
      if (this.closed) return reply({ failure: ENDED })
      const { worker, waiting } = (this.#running ??= this.#start())
      waiting.push(reply)
      worker.postMessage({ job, input })
    })
    if (failure) throw new Refusal(failure.statusCode, failure.code, failure.message, { retry: true })
    return result as ReturnType<Jobs[Job]>
  }

  /** It finishes its jobs first: ending a thread in the middle of native code can take the process with it. */
  async end() {
    const running = this.#running
    this.#running = undefined
    running?.worker.postMessage({ job: 'end', input: [] })
    await running?.exited
  }

  close() {
    this.closed = true
    return this.end()
  }

  #start() {
    const waiting: ((reply: Reply) => void)[] = []
    const worker = new Worker(new URL(import.meta.resolve('#plugins/search/worker.js')), {
      workerData: this.#folder,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    worker.on('message', (reply: Reply) => waiting.shift()?.(reply)).on('error', this.#onError)
    const exited = new Promise<void>((resolve) => worker.on('exit', () => resolve())).then(() => {
      if (this.#running?.worker === worker) this.#running = undefined
      for (const reply of waiting) reply({ failure: ENDED })
    })
    return { worker, waiting, exited }
  }
}
