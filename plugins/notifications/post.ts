/** Longer than the 10 seconds that `fetch` allows for connecting, so a post that takes this long has been sent. */
const TIMEOUT_MS = 30_000
export const UNREACHABLE = 0
/** A gateway's status for the same thing. */
export const TIMED_OUT = 504

/** Resolves with the status, or one that stands for the lack of an answer. A redirect is never followed. */
export async function post(url: string | URL, headers: Record<string, string>, body: string | Uint8Array) {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS)
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal })
    void response.body?.cancel().catch(() => {})
    return response.status
  } catch (error) {
    return (error as Error).name === 'TimeoutError' ? TIMED_OUT : UNREACHABLE
  }
}

export const succeeded = (status: number) => status >= 200 && status < 300

/** A post that timed out has probably been acted on, so it is not repeated. */
export const worthRetrying = (status: number) =>
  status === UNREACHABLE || status === 429 || (status >= 500 && status !== TIMED_OUT)

export function explain(status: number) {
  if (status === UNREACHABLE) return 'could not be reached'
  return status === TIMED_OUT ? 'did not answer in time' : `answered with status ${status}`
}
