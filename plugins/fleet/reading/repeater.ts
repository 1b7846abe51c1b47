import { setTimeout as sleep } from 'node:timers/promises'

/** Runs a job whenever it is asked for, one run at a time. Callers share the next run that has not begun. */
export function repeater(job: () => Promise<void>, gapMs = 0): () => Promise<void> {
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
