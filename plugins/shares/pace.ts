import { setTimeout as sleep } from 'node:timers/promises'

/** What any step costs, however small. */
const STEP_MS = 4
const BYTES_PER_MS = 8 * 1024

/** The budget is the process's, since its event loop is what viewers must not fill. */
let freeAt = 0

/** Waits for a viewer's turn to have `bytes` read. All viewers together get 250 steps or 8 MB a second. */
export async function pace(bytes = 0) {
  const now = performance.now()
  const wait = freeAt - now
  freeAt = Math.max(freeAt, now) + STEP_MS + bytes / BYTES_PER_MS
  if (wait > 0) await sleep(wait)
}
