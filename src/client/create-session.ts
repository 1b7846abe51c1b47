import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { CheckoutProgress } from '../../schemas/worktrees.ts'
import type { HoldfastError, RequestOptions } from './http.ts'
import { host, ignore, randomId, Timer } from './platform.ts'

export interface CreateOptions {
  /** Called about once a second while a worktree is checked out. */
  onProgress?: (progress: CheckoutProgress) => void
}

type Request = <Result>(method: string, path: string, options?: RequestOptions) => Promise<Result>

const POLL_MS = 1000
const MAX_TRIES = 3
/** How many polls in a row may fail once a checkout has been seen, which leaves time for a restart. */
const MAX_SILENT_POLLS = 10

/** The request has had no verdict, so the session may exist. */
export const isUnanswered = ({ code }: HoldfastError) =>
  code === 'unreachable' || code === 'bad_response' || code === 'server_stopping'

/**
 * Repeats the request, under one id, for as long as its checkout runs, and a few times if its reply is lost. It is
 * repeated only once the progress route has answered: a server without that route would make a second session.
 */
export async function createSession(request: Request, fields: NewSession, { onProgress }: CreateOptions = {}) {
  const body = { ...fields, id: fields.id ?? randomId() }
  const poller = new Timer()
  let settled = false
  let sawCheckout = false

  async function check() {
    const path = `/v1/checkouts/${encodeURIComponent(body.id)}`
    const progress = await request<CheckoutProgress>('GET', path, { query: { machine: body.machine } }).catch(ignore)
    if (progress?.running && !settled) {
      sawCheckout = true
      onProgress?.(progress)
    }
    return progress
  }
  const poll = () => poller.set(POLL_MS, () => void check().then(() => settled || poll()))
  const pause = () => new Promise<void>((resolve) => host.setTimeout(resolve, POLL_MS))

  if (body.worktree) poll()
  try {
    for (let tries = 1; ;) {
      try {
        return await request<Session>('POST', '/v1/sessions', { body })
      } catch (error) {
        if (!isUnanswered(error as HoldfastError)) throw error
        let progress = await check()
        for (let polls = 1; !progress && sawCheckout && polls < MAX_SILENT_POLLS; polls++)
          progress = await pause().then(check)
        if (!progress || (!progress.running && ++tries > MAX_TRIES)) throw error
        if (progress.running) await pause()
      }
    }
  } finally {
    settled = true
    poller.clear()
  }
}
