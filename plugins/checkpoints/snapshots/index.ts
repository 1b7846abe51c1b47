// Snapshots of folders, and rewinds between them. The work is done on a thread, which starts with a call and
// exits when it is idle.
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { Refusal } from '../../../lib/refusal.ts'
import type { Engine } from './engine.ts'
import { fromPages } from './pages.ts'
import { hasSnapshots, storeFolder } from './store.ts'
import type { SnapshotOptions, TakenSnapshot } from './types.ts'
import type { Job, Request, Response } from './worker.ts'

export { copySnapshots, hasSnapshots } from './store.ts'
export * from './types.ts'

type Calls = {
  [Name in keyof Pick<Engine, Job>]: (...args: Parameters<Engine[Name]>) => Promise<Awaited<ReturnType<Engine[Name]>>>
}

/** `Engine` says what each call does. They run one at a time, and reject with a Refusal. */
export interface Snapshots extends Omit<Calls, 'takeStep' | 'knows'> {
  /** Snapshots a folder. If there is much to copy, later calls may overtake it, and freeing its owner ends it. */
  take(owner: string, folder: string): Promise<TakenSnapshot>
  /** Snapshots a folder, unless the thread remembers it. */
  warmUp(owner: string, folder: string): Promise<unknown>
  /** Keeps the thread, and what it remembers, from going until the result is called. It starts none. */
  hold(): () => void
  running(): boolean
  /** Waits for the jobs that are queued. */
  close(): Promise<void>
}

/** After `free`, the thread stays only for the next of a bulk deletion. */
const IDLE_MS = { usual: 30_000, afterFree: 300 }

/** Whether `recover` has anything to give. It needs no thread. */
export const hasOutcomes = (data: string) =>
  hasSnapshots(data) && readdirSync(storeFolder(data)).some((name) => name.startsWith('rewind-'))

const stopped = (cause?: unknown) =>
  new Refusal(503, 'checkpoint_failed', 'The checkpoint was cut short.', { retry: true, cause })

/** Only one process at a time may have a data folder's snapshots open. */
export function openSnapshots(options: SnapshotOptions): Snapshots {
  const waiting: { resolve(result: never): void; reject(error: Refusal): void }[] = []
  let worker: Worker | undefined
  let closing: Promise<unknown> | undefined

  /** The thread is on its way out, and calls wait for the next. */
  let exiting: Promise<unknown> | undefined
  let holds = 0
  let idleMs = IDLE_MS.usual
  let idleTimer: NodeJS.Timeout | undefined

  function restartIdle() {
    clearTimeout(idleTimer)
    if (!worker || exiting || closing || holds + waiting.length > 0) return
    const idle = worker
    idleTimer = setTimeout(() => {
      exiting = new Promise((resolve) => idle.once('exit', resolve))
      send('close_idle')
    }, idleMs).unref()
  }

  function start() {
    const workerData = { ...options, env: { ...options.env } }
    const started = new Worker(new URL(import.meta.resolve('#plugins/checkpoints/snapshots/worker.js')), {
      workerData,
      execArgv: [],
      // Left to itself, it would keep tens of megabytes for garbage.
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    let cause: unknown
    started.on('message', (response: Response) => {
      const call = waiting.shift()
      if (waiting.length === 0 && !closing) started.unref()
      restartIdle()
      if ('result' in response) return call?.resolve(fromPages(response.result) as never)
      const { statusCode, code, message, retry } = response.error
      call?.reject(new Refusal(statusCode, code, message, { retry }))
    })
    started.on('error', (error) => (cause = error))
    return started.on('exit', () => {
      worker = exiting = undefined
      restartIdle()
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
    async (...args: unknown[]) => {
      if (exiting) await exiting
      if (closing) throw stopped()
      idleMs = job === 'free' ? IDLE_MS.afterFree : IDLE_MS.usual
      clearTimeout(idleTimer)
      send({ job, args })
      return new Promise<never>((resolve, reject) => waiting.push({ resolve, reject }))
    }

  const takeStep: Calls['takeStep'] = call('takeStep')
  const taking = new Set<{ owner: string }>()

  async function asTaking<Result>(owner: string, work: (checkWanted: () => void) => Promise<Result>) {
    const job = { owner }
    taking.add(job)
    const checkWanted = () => {
      if (!taking.has(job)) throw stopped()
    }
    return work(checkWanted).finally(() => taking.delete(job))
  }

  const take: Snapshots['take'] = (owner, folder) =>
    asTaking(owner, async (checkWanted) => {
      let step = await takeStep(owner, folder)
      while ('part' in step) {
        checkWanted()
        step = await takeStep(owner, folder, step)
      }
      return step
    })

  return {
    take,
    warmUp: (owner, folder) =>
      asTaking(owner, async (checkWanted) => {
        const known: boolean = await call('knows')(folder)
        checkWanted()
        return known || take(owner, folder)
      }),
    hold() {
      holds++
      restartIdle()
      return () => {
        holds--
        restartIdle()
      }
    },
    running: () => worker !== undefined,
    find: call('find'),
    compare: call('compare'),
    describe: call('describe'),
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
      clearTimeout(idleTimer)
      if (!closing && worker && !exiting) send('close')
      await (closing ??= worker ? once(worker, 'exit') : Promise.resolve())
    },
  }
}
