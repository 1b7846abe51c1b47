import { setTimeout as sleep } from 'node:timers/promises'

/** Resolves with the first truthy value of `check`. */
export async function until(check, what = String(check), timeout = 30_000) {
  const deadline = Date.now() + timeout
  for (;;) {
    const value = await check()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`)
    await sleep(10)
  }
}
