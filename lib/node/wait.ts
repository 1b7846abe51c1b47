import { setTimeout as sleep } from 'node:timers/promises'

/** Resolves when all the work has succeeded or failed, or after `ms`. Work that is not done by then goes on. */
export async function waitAtMost(ms: number, ...work: Promise<unknown>[]) {
  const over = new AbortController()
  await Promise.race([Promise.allSettled(work), sleep(ms, undefined, { signal: over.signal, ref: false })])
  over.abort()
}
