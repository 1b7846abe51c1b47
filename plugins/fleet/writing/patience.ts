import { setTimeout as sleep } from 'node:timers/promises'

/** Waits for work that will also get done by itself, but no longer than `ms`, and whether or not it fails. */
export async function waitAtMost(ms: number, ...work: Promise<unknown>[]) {
  const over = new AbortController()
  await Promise.race([Promise.allSettled(work), sleep(ms, undefined, { signal: over.signal, ref: false })])
  over.abort()
}
