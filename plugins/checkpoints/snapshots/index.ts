// Snapshots of folders, and rewinds between them. The work is done on a thread, which starts with the first call.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { Refusal } from '../../../lib/refusal.ts'
import type { Engine } from './engine.ts'
import { fromPages } from './pages.ts'
import type { SnapshotOptions, TakenSnapshot } from './types.ts'
import type { Job, Request, Response } from './worker.ts'

export { copySnapshots } from './store.ts'
export * from './types.ts'

type Calls = {
  [Name in keyof Pick<Engine, Job>]: (...args: Parameters<Engine[Name]>) => Promise<Awaited<ReturnType<Engine[Name]>>>
}

/** `Engine` says what each call does. They run one at a time, and reject with a Refusal. */
export interface Snapshots extends Omit<Calls, 'takeStep'> {
  /** Snapshots a folder. If there is much to copy, later calls may overtake it, and freeing its owner ends it. */
  take(owner: string, folder: string): Promise<TakenSnapshot>
  /** Waits for the jobs that are queued. */
  close(): Promise<void>
}

const stopped = (cause?: unknown) =>
  new Refusal(503, 'checkpoint_failed', 'The checkpoint was cut short.', { retry: true, cause })

/** Only one process at a time may have a data folder's snapshots open. */
export function openSnapshots(options: SnapshotOptions): Snapshots {
  const waiting: { resolve(result: never): void; reject(error: Refusal): void }[] = []
  let worker: Worker | undefined
  let closing: Promise<unknown> | undefined

  function start() {
    const workerData = { ...options, env: { ...options.env } }
    const started = new Worker(new URL(import.meta.resolve('#plugins/checkpoints/snapshots/worker.js')), {
      workerData,
      execArgv: [],
    })
    let cause: unknown
    started.on('message', (response: Response) => {
      const call = waiting.shift()
      if (waiting.length === 0 && !closing) started.unref()
      if ('result' in response) return call?.resolve(fromPages(response.result) as never)
      const { statusCode, code, message, retry } = response.error
      call?.reject(new Refusal(statusCode, code, message, { retry }))
    })
    started.on('error', (error) => (cause = error))
    return started.on('exit', () => {
      worker = undefined
      for (const call of waiting.splice(0)) call.reject(stopped(cause))
    })
  }

  function send(request: Request) {
    worker ??= start()
    worker.ref()
    worker.postMessage(request)
  }

  const call =
    (job: Job) =>
    (...args: unknown[]) =>
      new Promise<never>((resolve, reject) => {
        if (closing) throw stopped()
        send({ job, args })
        waiting.push({ resolve, reject })
      })

  const takeStep: Calls['takeStep'] = call('takeStep')
  const taking = new Set<{ owner: string }>()

  return {
    async take(owner, folder) {
      const job = { owner }
      taking.add(job)
      try {
        let step = await takeStep(owner, folder)
        while ('part' in step) {
          if (!taking.has(job)) throw stopped()
          step = await takeStep(owner, folder, step)
        }
        return step
      } finally {
        taking.delete(job)
      }
    },
    find: call('find'),
    compare: call('compare'),
    read: call('read'),
    plan: call('plan'),
    rewind: call('rewind'),
    checkOut: call('checkOut'),
    recover: call('recover'),
    acknowledge: call('acknowledge'),
    usage: call('usage'),
    free(owner) {
      for (const job of taking) if (job.owner === owner) taking.delete(job)
      return call('free')(owner)
    },
    async close() {
      if (!closing && worker) send('close')
      await (closing ??= worker ? once(worker, 'exit') : Promise.resolve())
    },
  }
}
