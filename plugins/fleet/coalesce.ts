import { setTimeout as sleep } from 'node:timers/promises'

/** Returns a function that runs the job, one run at a time and `gapMs` apart. Calls made during a run share the next one. */
export function coalesce(job: () => Promise<void>, gapMs = 0): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve()
  let next: Promise<void> | undefined
  return () => {
    if (next) return next
    const run = (next = last.then(() => {
      next = undefined
      return job()
    }))
    last = run.catch(() => {}).then(() => (gapMs ? sleep(gapMs) : undefined))
    return run
  }
}
