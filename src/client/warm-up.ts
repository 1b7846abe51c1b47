import { ignore } from './platform.ts'
import type { Remote } from './remote.ts'

const REPEAT_MS = 4000

/** Tells the server that a message is being written. It is only a hint, so it is never retried and never fails. */
export class WarmUp {
  #last = { key: '', at: 0 }

  /** The same request is sent only every few seconds. */
  send(remote: Remote, path: string, body?: object) {
    const key = JSON.stringify([path, body])
    if (key === this.#last.key && Math.abs(Date.now() - this.#last.at) < REPEAT_MS) return
    this.#last = { key, at: Date.now() }
    remote.request('POST', path, { body }).catch(ignore)
  }
}
