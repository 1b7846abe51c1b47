// Runs each action once: it is stored, then git runs, then its outcome is stored with its notice.
import type { FastifyInstance } from 'fastify'
import type { GitAction, GitResult } from '../../schemas/git.ts'
import { fingerprintOfChanges, readPosition, runAction } from '../../lib/node/git-actions/index.ts'
import { notice } from '../../lib/notices.ts'
import { KeyedQueue } from '../../lib/queues.ts'
import { asRefusal, Refusal, unlessDeleted } from '../../lib/refusal.ts'
import { firstLine } from '../../lib/text.ts'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { recordOf, updateRecord, usesFiles, type Outcome, type Pending } from './record.ts'
import { States } from './states.ts'

const keyOf = (outcome: 'done' | 'refused', id: string) => `git-${outcome}:${id}`

const stopping = () =>
  new Refusal(503, 'server_stopping', 'The server is stopping. It finishes this when it starts again.', { retry: true })

function answer({ result, failure }: Pick<Outcome, 'result' | 'failure'>): GitResult {
  if (!failure) return result ?? {}
  const { statusCode, code, message, retry, problem } = failure
  throw Object.assign(new Refusal(statusCode, code, message, { retry }), { problem })
}

function noticeOf(
  { action: { action, message }, by, base, expected: { branch } }: Pending,
  { result, failure }: Outcome,
) {
  const about = { action, by, branch, base }
  if (failure) return notice('git_action_failed', { ...about, error: failure.code, detail: failure.message })
  const { commit, url, queued, pullRequest } = result ?? {}
  const subject = action === 'commit' ? firstLine(message ?? '') : undefined
  return notice('git_action', { ...about, commit, subject, url, queued, pullRequest: pullRequest?.number })
}

export class Actions {
  readonly states: States
  readonly #app: FastifyInstance
  /** The ids of the sessions that may have a pending action, so that a start need not look at every session. */
  readonly #unfinished: KeyValueStore<true>
  readonly #queue = new KeyedQueue<string>()
  readonly #running = new Map<string, AbortController>()
  #closing = false

  constructor(
    app: FastifyInstance,
    env: NodeJS.ProcessEnv,
    unfinished: KeyValueStore<true>,
    followed: KeyValueStore<true>,
  ) {
    this.#app = app
    this.#unfinished = unfinished
    this.states = new States(app, env, followed)
  }

  run(id: string, action: GitAction, by: string): Promise<GitResult> {
    return this.#serially(id, async (live) => {
      await this.#finish(live)
      const earlier = await this.#earlier(live, action.id)
      if (earlier) return answer(earlier)
      await this.#begin(live, action, by)
      return answer((await this.#finish(live)) ?? {})
    })
  }

  /** Waits for the session's action, and runs it again if a crash cut it short. */
  async resume(id: string) {
    await this.#serially(id, (live) => this.#finish(live)).catch(unlessDeleted)
  }

  stop(id: string) {
    this.#running.get(id)?.abort()
  }

  forget(id: string) {
    this.stop(id)
    this.states.forget(id)
  }

  /** Actions that are cut short stay pending. */
  async close() {
    this.#closing = true
    this.states.close()
    for (const id of this.#running.keys()) this.stop(id)
    await this.#queue.drain()
  }

  #serially<Result>(id: string, job: (live: SessionHandle) => Promise<Result>) {
    const { lifecycle, log } = this.#app
    return this.#queue.run(id, async () => {
      if (this.#closing) throw stopping()
      try {
        const live = await lifecycle.open(id)
        return await job(live).finally(live.hold())
      } finally {
        const view = await lifecycle.view(id).catch(unlessDeleted)
        if (!view || !recordOf(view).pending)
          await this.#unfinished.delete(id).catch((error: unknown) => log.debug(error))
      }
    })
  }

  async #earlier({ session, view }: SessionHandle, id: string) {
    const { last } = recordOf(view)
    if (last?.id === id) return last.failure?.retry ? undefined : last
    const known = await this.#app.storage.log.known(session.id, [keyOf('done', id), keyOf('refused', id)])
    if (known.has(keyOf('refused', id)))
      throw new Refusal(409, 'already_refused', 'An action with this id was refused. To try again, use a new id.')
    return known.size > 0 ? { result: {} } : undefined
  }

  async #begin(live: SessionHandle, given: GitAction, by: string) {
    const { session } = live
    const folder = await this.states.folderOf(session)
    const expected = await readPosition(folder)
    if (given.head && given.head !== expected.head)
      throw new Refusal(409, 'branch_changed', 'The branch has changed since you saw it. Look at it again.')
    const needsDraft = given.action === 'commit' && given.message === undefined
    const action = needsDraft ? { ...given, message: await this.states.draft(session) } : given
    await this.#unfinished.set(session.id, true)
    await live.change((edit) => {
      if (usesFiles(action) && (edit.session.running || edit.session.continuing))
        throw new Refusal(
          409,
          'session_busy',
          'The agent is at work in this folder. Wait for its turn to end, or stop it.',
        )
      updateRecord(edit, { last: undefined, pending: { action, by, base: folder.base, expected } })
    })
  }

  async #finish(live: SessionHandle) {
    const { pending } = recordOf(live.view)
    if (!pending) return undefined
    const { id } = pending.action
    const { leftOut, ...ended } = await this.#attempt(live, pending)
    if (ended.failure && this.#closing) throw stopping()
    const outcome = await live.change((edit) => {
      const last = { id, at: edit.now, head: pending.expected.head, ...ended }
      updateRecord(edit, { pending: undefined, last, ...(leftOut && { leftOut }) })
      // After a timeout nobody knows whether it took effect, and a retry finds out.
      if (!last.failure?.retry) {
        edit.remember(keyOf(last.failure ? 'refused' : 'done', id))
        edit.log(noticeOf(pending, last))
      }
      return last
    })
    this.states.refresh(live.session.id)
    return outcome
  }

  async #attempt(
    { session }: SessionHandle,
    { action, base, expected }: Pending,
  ): Promise<Pick<Outcome, 'result' | 'failure'> & { leftOut?: string }> {
    const stop = new AbortController()
    this.#running.set(session.id, stop)
    if (this.#closing) stop.abort()
    try {
      const folder = await this.states.folderOf(session, base)
      // Sessions can share a branch, and their clients' ids need not differ.
      const own = { ...action, id: `${session.id} ${action.id}` }
      const result = await runAction(folder, own, { signal: stop.signal, expected })
      return { result, leftOut: action.files && (await fingerprintOfChanges(folder).catch(() => undefined)) }
    } catch (error) {
      const { statusCode, code, message, retry, problem } = asRefusal(error, this.#app.log)
      return { failure: { action: action.action, statusCode, code, message, retry, problem } }
    } finally {
      this.#running.delete(session.id)
    }
  }
}
