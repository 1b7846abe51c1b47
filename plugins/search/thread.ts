import { Worker } from 'node:worker_threads'
import { Refusal } from '../../lib/refusal.ts'
import type { Failure, Jobs, WorkerData } from './worker.ts'

interface Reply {
  result?: unknown
  failure?: Failure
}

type Result<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>

interface Running extends Pick<WorkerData, 'erasures'> {
  worker: Worker
  waiting: ((reply: Reply) => void)[]
  exited: Promise<void>
}

const ENDED: Failure = { statusCode: 503, code: 'search_stopped', message: 'The search was cut short. Try again.' }

/** Runs jobs on the index's thread, in order. The thread exists only from a job until `end`. */
export class Thread {
  readonly #folder: string
  readonly #onError: (error: Error) => void
  #running: Running | undefined
  closed = false

  constructor(folder: string, onError: (error: Error) => void) {
    this.#folder = folder
    this.#onError = onError
  }

  get running() {
    return !!this.#running
  }

  /** While it is not, it holds no lock on the index. */
  get busy() {
    return !!this.#running?.waiting.length
  }

  async run<Job extends keyof Jobs>(job: Job, ...input: Parameters<Jobs[Job]>): Promise<Result<Job>> {
    const { result, failure } = await new Promise<Reply>((reply) => {
      if (this.closed) return reply({ failure: ENDED })
      const { worker, waiting, erasures } = (this.#running ??= this.#start())
      if (job === 'erase') Atomics.add(erasures, 0, 1)
      waiting.push(reply)
      worker.postMessage({ job, input })
    })
    if (failure) throw new Refusal(failure.statusCode, failure.code, failure.message, { retry: true })
    return result as Result<Job>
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

  #start(): Running {
    const waiting: Running['waiting'] = []
    const erasures = new Int32Array(new SharedArrayBuffer(4))
    const worker = new Worker(new URL(import.meta.resolve('#plugins/search/worker.js')), {
      workerData: { folder: this.#folder, erasures } satisfies WorkerData,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    worker.on('message', (reply: Reply) => waiting.shift()?.(reply)).on('error', this.#onError)
    const exited = new Promise<void>((resolve) => worker.on('exit', () => resolve())).then(() => {
      if (this.#running?.worker === worker) this.#running = undefined
      for (const reply of waiting) reply({ failure: ENDED })
    })
    return { worker, waiting, exited, erasures }
  }
}
