import { setTimeout as sleep } from 'node:timers/promises'

/** Resolves with the first truthy value of `check`. */
export async function until(check, what = String(check), timeout = 30_000) {
  const start = Date.now()
  for (;;) {
    const value = await check()
    if (value) return value
    const waited = Date.now() - start
    if (waited > timeout) throw new Error(`Timed out waiting for ${what}`)
    // A check may be a request or a look at every process, so a long wait asks less often.
    await sleep(Math.min(10 + waited / 20, 100))
  }
}
