import type { FastifyInstance } from 'fastify'
import type { Notification, Presence } from '../../schemas/notifications.ts'
import type { Refusal } from '../refusal.ts'
import type { SessionChange } from '../session-lifecycle/context.ts'
import type { Notes } from '../transcript-storage/notes.ts'
import { causesIn, merge, stillHolds, type Cause } from './causes.ts'
import { Lookers } from './lookers.ts'
import type { Poster } from './notify-url.ts'
import { explain, persist, succeeded } from './post.ts'
import type { WebPush } from './web-push.ts'
import { notificationFor } from './wording.ts'

const MAX_BADGE = 99

/**
 * Decides when to notify. A cause is stored until nobody is looking at its session, so that it outlasts a restart,
 * and is removed before it is sent, so that it is never sent twice.
 */
export class Notifier {
  readonly #app: FastifyInstance
  readonly #push: WebPush
  readonly #poster: Poster | undefined
  readonly #waiting: Notes<Cause[]>
  readonly #lookers = new Lookers((id) => this.#inTurn(() => this.#release(id)))
  #queue = Promise.resolve()
  #closed = false

  constructor(app: FastifyInstance, push: WebPush, poster?: Poster) {
    this.#app = app
    this.#push = push
    this.#poster = poster
    this.#waiting = app.storage.notes('notification-causes')
  }

  resume() {
    this.#inTurn(async () => {
      for (const { key } of await this.#waiting.list()) await this.#release(key)
    })
  }

  notice(change: SessionChange) {
    const { id } = change.session
    const fresh = causesIn(change)
    if (fresh.length === 0) return
    this.#inTurn(async () => {
      if (!this.#poster && (await this.#push.subscriptions()).size === 0) return
      await this.#waiting.update(id, (waiting = []) => merge(waiting, fresh))
      await this.#release(id)
    })
  }

  /** A report proves that the user saw how a turn ended. An open card still waits for them. */
  async report(deviceId: string, presence: Presence) {
    for (const id of new Set([this.#lookers.report(deviceId, presence), presence.sessionId])) {
      if (!id) continue
      this.#inTurn(async () => {
        if (!(await this.#waiting.get(id))) return
        await this.#waiting.update(id, (waiting) => waiting?.filter(({ kind }) => kind === 'needs_you'))
        await this.#release(id)
      })
    }
    await this.#queue
  }

  async badge() {
    const { sessions } = await this.#app.lifecycle.list({ limit: MAX_BADGE })
    return sessions.filter(({ status }) => status === 'waiting').length
  }

  async close() {
    this.#closed = true
    this.#lookers.close()
    await this.#queue
  }

  #inTurn(job: () => Promise<void>) {
    this.#queue = this.#queue.then(job).catch((error: unknown) => this.#app.log.error(error))
  }

  async #release(id: string) {
    if (this.#closed || this.#lookers.at(id) || !(await this.#waiting.get(id))) return
    const causes = (await this.#waiting.update(id, () => undefined)) ?? []
    const devices = [...(await this.#push.subscriptions()).keys()]
    for (const cause of causes) {
      for (const device of devices) void this.#deliver('A push service', id, cause, (it) => this.#push.send(device, it))
      if (this.#poster) void this.#deliver('--notify-url', id, cause, this.#poster)
    }
  }

  async #deliver(who: string, id: string, cause: Cause, send: (it: Notification) => Promise<number | undefined>) {
    const { storage, log } = this.#app
    try {
      const status = await persist(async () => {
        if (this.#closed) return undefined
        const record = await storage.sessions.get(id)
        const event = stillHolds(cause, record) ? await storage.log.event(id, cause.pos) : undefined
        return event && send(notificationFor(cause.kind, record.session, event, await this.badge()))
      })
      if (status !== undefined && !succeeded(status)) log.warn(`${who} ${explain(status)}. A notification is lost`)
    } catch (error) {
      if (!this.#closed && (error as Refusal).code !== 'session_not_found') log.error(error)
    }
  }
}
