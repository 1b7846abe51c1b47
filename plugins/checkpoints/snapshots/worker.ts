import { parentPort, workerData } from 'node:worker_threads'
import { guardDataFolder } from '../../../lib/node/own-files.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { Engine } from './engine.ts'
import { toPages, type Paged } from './pages.ts'
import { diskFull } from './store.ts'
import type { SnapshotOptions } from './types.ts'

export type Job = Exclude<keyof Engine, 'prepare' | 'tidy' | 'close'>
export type Request = { job: Job; args: unknown[] } | 'close' | 'close_idle'
export type Response = { result: Paged } | { error: Pick<Refusal, 'statusCode' | 'code' | 'message' | 'retry'> }

const RETRY_TIDYING_MS = 5000

const options = workerData as SnapshotOptions
guardDataFolder(options.data)
let engine: Engine | undefined
let queue = Promise.resolve()
let retry: NodeJS.Timeout | undefined

function refusalFor(error: unknown) {
  if (error instanceof Refusal) return error
  const said = error instanceof Error ? error.message : String(error)
  if (/^(ENOSPC|EDQUOT)|disk is full/.test(said)) return diskFull()
  return new Refusal(500, 'checkpoint_failed', `The checkpoint failed: ${said}`, { retry: true })
}

function tidy() {
  clearTimeout(retry)
  try {
    if (!engine || engine.tidy()) return
  } catch {
    // The next job, which has a caller to tell, meets the same fault.
  }
  retry = setTimeout(() => void (queue = queue.then(tidy)), RETRY_TIDYING_MS).unref()
}

async function respond(job: Job, args: unknown[]): Promise<Response> {
  try {
    engine ??= new Engine(options)
    engine.prepare()
    return { result: toPages(await Reflect.apply(engine[job], engine, args)) }
  } catch (error) {
    const { statusCode, code, message, retry } = refusalFor(error)
    return { error: { statusCode, code, message, retry } }
  }
}

parentPort?.on('message', (request: Request) => {
  queue = queue.then(async () => {
    if (typeof request === 'string') {
      engine?.close(request === 'close_idle')
      engine = undefined
      return parentPort?.close()
    }
    parentPort?.postMessage(await respond(request.job, request.args))
    tidy()
  })
})
