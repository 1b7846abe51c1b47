/** A session whose output cannot be stored holds up the others for no longer than this. */
const MAX_HOLD_MS = 30_000

let last = Promise.resolve()

/**
 * Waits until no other link of this server has large output parsed, since the heap has room for one such at a time.
 * Resolves with the function that lets the next one go.
 */
export async function lockForLargeOutput() {
  const before = last
  let unlock!: () => void
  last = new Promise((resolve) => (unlock = resolve))
  await before
  const timer = setTimeout(unlock, MAX_HOLD_MS).unref()
  return () => {
    clearTimeout(timer)
    unlock()
  }
}
