// The index's own thread. It alone writes to the index, and it never opens the log: the server hands it events.
import { on } from 'node:events'
import { parentPort, workerData } from 'node:worker_threads'
import type { LoggedEvent } from '../../schemas/events.ts'
import { writeFailed } from '../../lib/node/disk-errors.ts'
import type { Refusal } from '../../lib/refusal.ts'
import type { LogMark } from '../transcript-storage/index.ts'
import { find, type Budget, type SearchJob } from './find.ts'
import { hasOutgrown, type Indexed, type Shard } from './shard.ts'
import { shardOf } from './shard-files.ts'
import { Emptied, Shards } from './shards.ts'

/** Searches wait for a batch, which ends with the event that passes this. */
const BATCH_MS = 200
/** A search pauses so that other searches and deletions get their turn, and so that it can be given up. */
const SLICE: Budget = { ms: 25, passages: Infinity }

export interface WorkerData {
  folder: string
  /** Counts the deletions that wait. Indexing gives way to them, since one event can take many seconds. */
  erasures: Int32Array
}

const { folder, erasures } = workerData as WorkerData
const shards = new Shards(folder)
const isErasureWaiting = () => Atomics.load(erasures, 0) > 0
const decoder = new TextDecoder()
const parse = (json: Uint8Array): LoggedEvent => JSON.parse(decoder.decode(json))

/** Entries of a log, each shortened one with the JSON that it was made from. */
export type Page = { entry: Uint8Array; original?: Uint8Array }[]

function* withText(events: { event: LoggedEvent; original?: Uint8Array }[], textOf: (event: LoggedEvent) => string) {
  const deadline = performance.now() + BATCH_MS
  for (let { event, original } of events) {
    try {
      if (original) event = parse(original)
    } catch {
      // A damaged blob must not keep the rest of its session from being found.
    }
    yield { event, text: textOf(event) }
    if (performance.now() > deadline) return
  }
}

const jobs = {
  /** The logs that the index is behind, each with how far it has come. What no log bears out is erased first. */
  compare(logs: LogMark[]) {
    const bySerial = new Map(logs.map((log) => [log.serial, log]))
    const heads = new Map<number, Indexed>()
    let emptied = false
    function check(shard: Shard) {
      const sessions = shard.sessions()
      const stale = sessions.filter((session) => {
        const log = bySerial.get(session.serial)
        if (log && (log.id !== session.id || log.head < session.head))
          throw new Error(`The log of ${session.id} was replaced`)
        return !log || hasOutgrown(session, log)
      })
      for (const { serial } of stale) shard.erase(serial)
      emptied ||= stale.length > 0
      for (const session of stale.length > 0 ? shard.sessions() : sessions) heads.set(session.serial, session)
    }
    for (const number of shards.numbers()) {
      try {
        shards.use(number, check)
      } catch (error) {
        if (!(error instanceof Emptied)) throw error
        emptied = true
      }
    }
    const behind = logs.flatMap((log) => {
      const { head = 0, bytes } = heads.get(log.serial) ?? {}
      return head === log.head && bytes === log.bytes ? [] : { log, head }
    })
    return { behind, emptied }
  },

  /** The page starts at `head`, which the index already has, to show that this is still the same log. */
  async add(log: LogMark, head: number, page: Page) {
    // The Markdown parser takes longer to load than all the rest, and a search or a deletion does not need it.
    const { textOf } = await import('./event-text.ts')
    const events = page.map(({ entry, original }) => ({ event: parse(entry), original }))
    return shards.use(shardOf(log.serial), (shard) => {
      const known = shard.session(log.serial)
      const follows = known ? known.head === head && known.ts === events.shift()?.event.ts : head === 0
      if (!follows) throw new Error(`The index does not fit the log of ${log.id}`)
      return shard.add(log, withText(events, textOf), isErasureWaiting)
    })
  },

  find: (job: SearchJob) => find(shards, job, SLICE),
  erase(serial: number) {
    Atomics.sub(erasures, 0, 1)
    shards.erase(serial)
  },
  end: () => void setImmediate(() => parentPort!.close()),
}

export type Jobs = typeof jobs
export type Failure = Pick<Refusal, 'statusCode' | 'code' | 'message'>

function failure(error: unknown): Failure {
  if (error instanceof Emptied) return { statusCode: 503, code: 'index_damaged', message: error.message }
  const { statusCode, code, message } = writeFailed(error)
  return { statusCode, code, message }
}

for await (const [message] of on(parentPort!, 'message', { close: ['close'] })) {
  const { job, input } = message as { job: keyof Jobs; input: never[] }
  try {
    parentPort!.postMessage({ result: await (jobs[job] as (...input: never[]) => unknown)(...input) })
  } catch (error) {
    parentPort!.postMessage({ failure: failure(error) })
  }
}
