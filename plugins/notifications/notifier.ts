import type { FastifyInstance } from 'fastify'
import pLimit from 'p-limit'
import type { Notification, Presence } from '../../schemas/notifications.ts'
import { waitAtMost } from '../../lib/node/wait.ts'
import { unlessDeleted } from '../../lib/refusal.ts'
import { stateOf } from '../../lib/session-state.ts'
import type { SessionChange } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { causesIn, isEnding, merge, settleEarly, stillHolds, subagentsEnded, type Cause } from './causes.ts'
import { wordedIn } from './languages.ts'
import { PresenceTracker } from './presence.ts'
import type { Poster } from './notify-url.ts'
import { explain, succeeded, worthRetrying } from './post.ts'
import { NOTIFY_URL, Posters } from './posters.ts'
import type { WebPush } from './web-push.ts'
import { notificationFor } from './wording.ts'

const MAX_BADGE = 99
const FIRST_RETRIES_MS = [1000, 10_000, 60_000]
const LATER_RETRIES_MS = 300_000
/** About a day of retries. */
const MAX_FAILURES = 300
/** How long a server that stops waits to learn whether a post has failed. */
const CLOSING_MS = 2000

/**
 * Decides when to notify. A cause is stored until it is due and nobody is looking at its session, so that it outlasts
 * a restart. It is removed before it is sent, so that it is never sent twice, and put back for a target that fails.
 */
export class Notifier {
  readonly posters: Posters
  readonly #app: FastifyInstance
  readonly #push: WebPush
  readonly #waiting: KeyValueStore<Cause[]>
  readonly #presence = new PresenceTracker((id) => this.#serially(() => this.#sendDue(id)))
  readonly #retries = new Map<string, NodeJS.Timeout>()
  readonly #deliveries = new Set<Promise<void>>()
  readonly #queue = pLimit(1)
  #closing = false
  #closed = false

  constructor(app: FastifyInstance, push: WebPush, poster?: Poster) {
    this.#app = app
    this.#push = push
    this.posters = new Posters(poster)
    this.#waiting = app.storage.keyValues('notification-causes')
  }

  resume() {
    this.#serially(async () => {
      for (const { key } of await this.#waiting.list()) {
        const record = await this.#app.storage.sessions.get(key).catch(unlessDeleted)
        if (!record?.session.continuing) await this.#edit(key, (waiting) => settleEarly(waiting, !!record))
        await this.#sendDue(key)
      }
    })
  }

  notice(change: SessionChange) {
    const { id } = change.session
    const fresh = causesIn(change)
    const ended = subagentsEnded(change)
    if (fresh.length === 0 && !ended) return
    // A turn that has started has an ending of its own, and work that `holdfast stop` ends is not done.
    const done = !change.session.running && !this.#app.lifecycle.closing
    this.#serially(async () => {
      if ((await this.#targets()).length === 0) return this.#edit(id, () => [])
      await this.#edit(id, (waiting) => merge(ended ? settleEarly(waiting, done) : waiting, fresh))
      await this.#sendDue(id)
    })
  }

  /**
   * An ending that the user has seen needs no notification. An open card still waits for them. The report takes its
   * place in the queue, or an ending that is still being stored would find that they had gone.
   */
  report(deviceId: string, presence: Presence) {
    const { seen = Infinity } = presence
    const unseen = (cause: Cause) => !isEnding(cause) || cause.early || cause.pos > seen
    return this.#queue(async () => {
      for (const id of new Set([this.#presence.report(deviceId, presence), presence.sessionId])) {
        if (!id) continue
        await this.#edit(id, (waiting) => waiting.filter(unseen))
        await this.#sendDue(id)
      }
    })
  }

  /** Sends, once, what no session's log can hold. */
  async announce(word: () => Notification) {
    await Promise.all((await this.#targets()).map((target) => this.#sendTo(target, word)))
  }

  /** For a session that is deleted. */
  forget(id: string) {
    this.#presence.forget(id)
    this.#cancelRetry(id)
    this.#serially(() => this.#edit(id, () => []))
  }

  async badge() {
    const { sessions } = await this.#app.directory.list({ inbox: true, limit: MAX_BADGE })
    return sessions.filter((session) => stateOf(session) === 'waiting').length
  }

  async close() {
    this.#closing = true
    this.#presence.close()
    await this.#queue(() => {})
    await waitAtMost(CLOSING_MS, ...this.#deliveries)
    this.#closed = true
    await this.#queue(() => {})
    for (const id of this.#retries.keys()) this.#cancelRetry(id)
  }

  #serially(job: () => Promise<void>) {
    this.#queue(job).catch((error: unknown) => this.#app.log.error(error))
  }

  async #targets() {
    return [...(await this.#push.subscriptions()).keys(), ...this.posters.byTarget().keys()]
  }

  /** Only for use in `#serially`. It writes only if something changes. */
  async #edit(id: string, change: (waiting: Cause[]) => Cause[]) {
    const before = (await this.#waiting.get(id)) ?? []
    const after = change(before)
    if (JSON.stringify(after) === JSON.stringify(before)) return
    await (after.length > 0 ? this.#waiting.set(id, after) : this.#waiting.delete(id))
  }

  /** A retry is due when no timer runs for it, as after a restart. */
  async #sendDue(id: string) {
    if (this.#closing || this.#presence.isWatched(id)) return
    const waiting = await this.#waiting.get(id)
    if (!waiting) return
    const backingOff = this.#retries.has(id)
    const waits = ({ early, retry }: Cause) => early || (retry && backingOff)
    const targets = await this.#targets()
    await this.#edit(id, () => waiting.filter(waits))
    for (const cause of waiting.filter((each) => !waits(each))) {
      for (const target of cause.retry ? [cause.retry.target] : targets) {
        const delivery = this.#deliver(id, cause, target)
          .catch((error: unknown) => (this.#closed ? undefined : this.#app.log.error(error)))
          .finally(() => this.#deliveries.delete(delivery))
        this.#deliveries.add(delivery)
      }
    }
  }

  async #deliver(id: string, cause: Cause, target: string) {
    const status = await this.#send(id, cause, target).catch(unlessDeleted)
    if (status === undefined || succeeded(status) || this.#closed) return
    const failures = (cause.retry?.failures ?? 0) + 1
    if (!worthRetrying(status) || failures === MAX_FAILURES) {
      const who = target.startsWith(NOTIFY_URL) ? NOTIFY_URL : 'A push service'
      return this.#app.log.warn(`${who} ${explain(status)}. A notification may be lost`)
    }
    this.#serially(async () => {
      this.#retryIn(id, FIRST_RETRIES_MS[failures - 1] ?? LATER_RETRIES_MS)
      await this.#edit(id, (waiting) => merge(waiting, [{ ...cause, retry: { target, failures } }]))
    })
  }

  /** Resolves with the target's status, or undefined if the cause or the target is gone. */
  async #send(id: string, cause: Cause, target: string) {
    const { storage } = this.#app
    const record = await storage.sessions.get(id)
    const event = stillHolds(cause, record) ? await storage.log.event(id, cause.pos) : undefined
    if (!event || cause.kind === 'stopped') return undefined
    const [kind, badge] = [cause.kind, await this.badge()]
    return this.#sendTo(target, () => notificationFor(kind, record.session, event, badge))
  }

  /** A target that is no poster is a device's id. */
  async #sendTo(target: string, word: () => Notification) {
    const notification = await wordedIn((await this.#push.subscriptions()).get(target)?.language, word)
    return this.posters.byTarget().get(target)?.(notification) ?? this.#push.send(target, notification)
  }

  #retryIn(id: string, ms: number) {
    const retry = () => {
      this.#cancelRetry(id)
      this.#serially(() => this.#sendDue(id))
    }
    this.#cancelRetry(id)
    this.#retries.set(id, setTimeout(retry, ms).unref())
  }

  #cancelRetry(id: string) {
    clearTimeout(this.#retries.get(id))
    this.#retries.delete(id)
  }
}
