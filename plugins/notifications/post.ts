import { setTimeout as sleep } from 'node:timers/promises'

const TIMEOUT_MS = 10_000
const RETRY_DELAYS_MS = [1000, 10_000, 60_000]

/** Resolves with the status, or 0 if there was no answer. A redirect is never followed. */
export async function post(url: string | URL, headers: Record<string, string>, body: string | Uint8Array) {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS)
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal })
    await response.body?.cancel()
    return response.status
  } catch {
    return 0
  }
}

export const succeeded = (status: number) => status >= 200 && status < 300
export const explain = (status: number) => (status ? `answered with status ${status}` : 'could not be reached')

/** Tries again while the failure may pass. Resolves with the last status, or undefined once an attempt is called off. */
export async function persist(attempt: () => Promise<number | undefined>) {
  let status = await attempt()
  for (const delay of RETRY_DELAYS_MS) {
    if (status === undefined || !(status === 0 || status === 429 || status >= 500)) break
    await sleep(delay, undefined, { ref: false })
    status = await attempt()
  }
  return status
}
