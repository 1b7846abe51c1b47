import type { FastifyBaseLogger } from 'fastify'
import { randomUUID } from 'node:crypto'
import { mkdir, realpath, rm } from 'node:fs/promises'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { CheckoutProgress } from '../../schemas/worktrees.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { WorktreeOrder } from './make.ts'
import { keyOf, type WorktreeRecord } from './record.ts'
import type { Removals } from './removals.ts'
import type { RepositoryChoices } from './repository-info.ts'
import type { Worktrees } from './worktrees.ts'

type NewHome = Pick<Session, 'id' | 'cwd' | 'branch' | 'repository' | 'base'>
type Arriving = NewHome & Pick<Session, 'agent'>

/** The worktrees that are being made. One that fails or is stopped is undone. */
export class Checkouts {
  readonly #worktrees: Worktrees
  readonly #removals: Removals
  readonly #choices: RepositoryChoices
  readonly #log: FastifyBaseLogger
  /** By the id of the request. */
  readonly #running = new Map<string, { progress: CheckoutProgress; stop: AbortController }>()
  readonly #closing = new AbortController()
  readonly #jobs = new Set<Promise<unknown>>()

  constructor(worktrees: Worktrees, removals: Removals, choices: RepositoryChoices, log: FastifyBaseLogger) {
    this.#worktrees = worktrees
    this.#removals = removals
    this.#choices = choices
    this.#log = log
  }

  /** Moves a session that is not stored yet into a new worktree. */
  create(session: Session, request: NewSession) {
    const { base, branch, text, title } = request
    const task = title ?? text
    return this.#track(session, { folder: session.cwd, base, branch, task, fetch: !!(base || task) }, request)
  }

  /**
   * Makes a worktree for a fork, at `commit` or where the original is. `make` stores the session with the fields that
   * it is given, and the worktree is undone if it fails.
   */
  async fork(original: Session, make: (fields: NewHome) => Promise<Session>, commit?: string) {
    const { agent, cwd, repository = cwd, base, title } = original
    const session: Arriving = { id: randomUUID(), agent, cwd: repository }
    this.#worktrees.arriving.set(session.id, session)
    try {
      const secrets = (await this.#worktrees.taskOf(original))?.secrets
      const record = await this.#track(session, { folder: cwd, base, commit, task: title, secrets })
      return await make(session).catch(async (error: unknown) => {
        if (await this.#worktrees.records.get(keyOf(record))) await this.#removals.undo(record)
        throw error
      })
    } finally {
      this.#worktrees.arrived(session.id)
    }
  }

  progress = (requestId: string) => this.#running.get(requestId)?.progress ?? { running: false }

  /** Gives up the worktree that is being made for this request, if one is. */
  stop(requestId: string) {
    this.#running.get(requestId)?.stop.abort()
  }

  /** Stops every checkout, and waits until each is undone. */
  async close() {
    this.#closing.abort()
    await Promise.allSettled([...this.#jobs, this.#removals.finished()])
  }

  async #track(session: Arriving, order: WorktreeOrder, request?: NewSession) {
    const id = request?.id ?? session.id
    const [progress, stop] = [{ running: true }, new AbortController()]
    const creating = this.#create(
      session,
      order,
      request,
      progress,
      AbortSignal.any([stop.signal, this.#closing.signal]),
    )
    this.#running.set(id, { progress, stop })
    this.#jobs.add(creating)
    return creating.finally(() => {
      this.#running.delete(id)
      this.#jobs.delete(creating)
    })
  }

  async #create(
    session: Arriving,
    order: WorktreeOrder,
    request: NewSession | undefined,
    progress: CheckoutProgress,
    signal: AbortSignal,
  ) {
    const origin = { cwd: session.cwd, agent: session.agent }
    let claimed: WorktreeRecord | undefined
    const claim = async (planned: WorktreeRecord) => {
      const [key, record] = [keyOf(planned), { ...planned, origin, stage: 'checkout' as const }]
      if (this.#removals.abandoned.has(key) || (await this.#worktrees.records.update(key, (other) => other ?? record)))
        return false
      claimed = record
      return true
    }
    try {
      // A retry after a crash wants the branch's name back.
      await this.#removals.recovered
      await mkdir(this.#worktrees.root, { recursive: true, mode: 0o700 })
      const { makeWorktree } = await import('./make.ts')
      const { record, cwd, notices, marker } = await makeWorktree(order, {
        root: await realpath(this.#worktrees.root),
        env: this.#worktrees.env,
        trusted: await this.#worktrees.trusts({ origin, path: origin.cwd }),
        signal,
        claim,
        records: () => this.#worktrees.recorded(),
        onProgress: (done, total) => Object.assign(progress, { done, total }),
      })
      const last = await this.#choices.get(record.common)
      const setup = request?.setup?.trim() ?? last?.setup
      const base = request?.base ? record.base : last?.base
      if (setup !== last?.setup || base !== last?.base) await this.#choices.set(record.common, { base, setup })
      const hasMessage = request?.text !== undefined
      const arrival = setup || notices.length > 0 ? { session: session.id, notices, setup, hasMessage } : undefined
      // At once, so that it never looks ownerless.
      Object.assign(session, { cwd, branch: record.branch, base: record.base, repository: origin.cwd })
      await this.#worktrees.records.set(keyOf(record), { ...record, origin, arrival })
      await rm(marker)
      return { ...record, origin }
    } catch (error) {
      if (claimed) await this.#removals.undo(claimed).catch((cause: unknown) => this.#log.error(cause))
      if (this.#closing.signal.aborted)
        throw new Refusal(503, 'server_stopping', 'The server stopped before the worktree was ready.', { retry: true })
      throw signal.aborted ? new Refusal(409, 'checkout_stopped', 'It was stopped, and no session was made.') : error
    }
  }
}
