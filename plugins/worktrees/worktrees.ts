import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readdir, realpath, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import pLimit from 'p-limit'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { CheckoutProgress, RepositoryInfo, Worktree } from '../../schemas/worktrees.ts'
import { openGit } from '../../lib/node/git.ts'
import { namesIn } from '../../lib/node/paths.ts'
import { Refusal } from '../../lib/refusal.ts'
import { checkFolder } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { inspect } from './inspect.ts'
import { suggestSetup } from './lockfiles.ts'
import type { WorktreeOrder } from './make.ts'
import {
  branchFor,
  commonFolder,
  contains,
  gitOutput,
  keyOf,
  pathsOf,
  type OpenGit,
  type WorktreeRecord,
} from './record.ts'
import { isHalfMade, removeByForce, removeClean, removeFolder } from './remove.ts'
import type { Period } from './untouched.ts'

const MAX_BRANCHES = 200

const gitActions = () => import('../../lib/node/git-actions/index.ts')

/** A session with a `repository` owns the worktree that it is in: it was made for it, or for what it is a fork of. */
type SessionFolder = Pick<Session, 'id' | 'cwd' | 'repository'>

type NewHome = Pick<Session, 'id' | 'cwd' | 'branch' | 'repository' | 'base'>
type Arriving = NewHome & Pick<Session, 'agent'>

const hasWork = ({ uncommitted, unmerged }: Worktree) => uncommitted || unmerged > 0

/**
 * The worktrees in the data folder. Each is recorded before git makes it and until git has removed it, so a crash at
 * any point leaves one that the next start finishes with or lists.
 */
export class Worktrees {
  readonly env: NodeJS.ProcessEnv
  readonly #root: string
  readonly #app: FastifyInstance
  readonly #records: KeyValueStore<WorktreeRecord>
  /** What was last chosen for a repository, by its git folder. */
  readonly #choices: KeyValueStore<Pick<NewSession, 'base' | 'setup'>>
  /** Sessions that are being made, which storage does not have yet. */
  readonly #arriving = new Map<string, SessionFolder>()
  /** By the id of the request. */
  readonly #running = new Map<string, { progress: CheckoutProgress; stop: AbortController }>()
  /** Not used again: the git of an earlier server may still be at work under such a name. */
  readonly #abandoned = new Set<string>()
  readonly #closing = new AbortController()
  readonly #checkouts = new Set<Promise<unknown>>()
  /** One removal at a time, or two worktrees could each be taken for a copy of the other's commits. */
  readonly #removals = pLimit(1)
  #removing: WorktreeRecord | undefined
  #recovered: Promise<unknown> | undefined

  constructor(root: string, env: NodeJS.ProcessEnv, app: FastifyInstance) {
    this.#root = root
    this.env = env
    this.#app = app
    this.#records = app.storage.keyValues('worktrees')
    this.#choices = app.storage.keyValues('repositories')
  }

  /** From now on, no worktree is removed from under this session. */
  async arrive(session: Session) {
    this.#arriving.set(session.id, session)
    if (!this.#removing || !contains(this.#removing, await pathsOf(session.cwd))) return
    await this.#afterRemovals()
    await checkFolder(session.cwd)
  }

  arrived(id: string) {
    this.#arriving.delete(id)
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
    this.#arriving.set(session.id, session)
    try {
      const secrets = (await this.taskOf(original))?.secrets
      const record = await this.#track(session, { folder: cwd, base, commit, task: title, secrets })
      return await make(session).catch(async (error: unknown) => {
        if (await this.#records.get(keyOf(record))) await this.#undo(record)
        throw error
      })
    } finally {
      this.arrived(session.id)
    }
  }

  progress = (requestId: string) => this.#running.get(requestId)?.progress ?? { running: false }

  /** Gives up the worktree that is being made for this request, if one is. */
  stop(requestId: string) {
    this.#running.get(requestId)?.stop.abort()
  }

  /** What a new worktree of this folder's repository can be given. */
  async repositoryAt(folder: string): Promise<RepositoryInfo> {
    const git = await openGit(folder, this.env)
    const [all, current, top, last] = await Promise.all([
      import('./base.ts').then(({ listBranches }) => listBranches(git)),
      gitOutput(git, 'branch', '--show-current'),
      gitOutput(git, 'rev-parse', '--show-toplevel'),
      commonFolder(git).then((common) => this.#choices.get(common)),
    ])
    const names = all.map(({ name }) => name)
    const base = [last?.base, current].find((name) => name && names.includes(name))
    return {
      branches: [...new Set(base ? [base, ...names] : names)].slice(0, MAX_BRANCHES),
      current: current || undefined,
      base,
      setup: last?.setup,
      suggestedSetup: suggestSetup(await namesIn(top)),
    }
  }

  addPrepared(record: WorktreeRecord, period: Period) {
    return this.#records.update(
      keyOf(record),
      (stored) => stored && { ...stored, prepared: [...(stored.prepared ?? []), period] },
    )
  }

  async recordOf({ cwd, repository }: SessionFolder) {
    return repository === undefined ? undefined : (await this.#recorded()).find((record) => contains(record, [cwd]))
  }

  /** What others need to know of the worktree that a session is in, its own or not. `secrets` must never be committed. */
  async taskOf(session: Session): Promise<{ base?: string; secrets?: string[]; trusted: boolean } | undefined> {
    const paths = await pathsOf(session.cwd)
    const record = (await this.#recorded()).find((each) => contains(each, paths))
    const trusted = !!record && !!(await this.#app.lifecycle.preferences.trusts(session))
    return record && { base: record.base, secrets: record.copied, trusted }
  }

  gitFor(record: WorktreeRecord, session?: Session): OpenGit {
    return async (folder) => openGit(folder, this.env, await this.#trusts(record, session))
  }

  async describe(record: WorktreeRecord, session?: Session): Promise<Worktree> {
    const worktree = await inspect(record, this.gitFor(record, session), () => this.#isMerged(record))
    return { ...worktree, sessions: (await this.#usersOf(record)).map(({ id }) => id) }
  }

  async ownersOf(record: WorktreeRecord) {
    return (await this.#usersOf(record)).filter(({ cwd, repository }) => repository && contains(record, [cwd]))
  }

  /** The session is gone, so its worktree goes too, unless that would lose anything. */
  async leave(session: Session) {
    this.arrived(session.id)
    const record = await this.recordOf(session)
    if (!record) return
    const origin = { cwd: session.repository ?? session.cwd, agent: session.agent }
    await this.#serially(record, () => this.#removeOrKeep({ ...record, origin }, !!session.openInTerminal))
  }

  /** Those that have outlived their sessions. */
  async kept(): Promise<Worktree[]> {
    await this.#afterRemovals()
    const worktrees: Worktree[] = []
    for (const record of await this.#ownerless()) worktrees.push(await this.describe(record))
    return worktrees
  }

  /** Removes one of `kept`. Its work goes only if `discard` shows that the caller has seen it as it is now. */
  async remove(name: string, discard?: string) {
    const record = (await this.#all()).find(({ path }) => basename(path) === name)
    if (!record) throw new Refusal(404, 'no_worktree', 'There is no such worktree. It may have been removed.')
    await this.#serially(record, async () => {
      const worktree = await this.describe(record)
      if (worktree.sessions?.length || record.stage === 'checkout')
        throw new Refusal(409, 'worktree_in_use', 'A session works in this worktree. Delete that session first.')
      if (worktree.locked)
        throw new Refusal(409, 'worktree_locked', `It is locked. Run \`git worktree unlock\` on ${record.path} first.`)
      if (hasWork(worktree) && discard !== worktree.fingerprint) {
        const message = 'This worktree has work that you have not agreed to lose. Look at it again.'
        throw new Refusal(409, 'worktree_has_work', message)
      }
      // Git could not say what the branch holds, so that stays.
      await (worktree.problem ? removeFolder(record) : this.#writing(record, (open) => removeByForce(record, open)))
      await this.#forget(record)
    })
  }

  /** Finishes what a server that was killed left half made or half removed. */
  async recover() {
    const records = await this.#ownerless((await this.#recorded()).filter(({ stage }) => stage !== 'kept'))
    const removals = records.map((record) => {
      this.#abandoned.add(keyOf(record))
      return this.#serially(record, async () => {
        await ((await isHalfMade(record, this.gitFor(record))) ? this.#undo(record) : this.#removeOrKeep(record))
      }).catch((error: unknown) => this.#app.log.error(error))
    })
    this.#recovered = Promise.all(removals)
  }

  /** Stops every checkout, and waits until each is undone. */
  async close() {
    this.#closing.abort()
    await Promise.allSettled([...this.#checkouts, this.#afterRemovals()])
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
    this.#checkouts.add(creating)
    return creating.finally(() => {
      this.#running.delete(id)
      this.#checkouts.delete(creating)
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
      if (this.#abandoned.has(key) || (await this.#records.update(key, (other) => other ?? record))) return false
      claimed = record
      return true
    }
    try {
      // A retry after a crash wants the branch's name back.
      await this.#recovered
      await mkdir(this.#root, { recursive: true, mode: 0o700 })
      const { makeWorktree } = await import('./make.ts')
      const { record, cwd, notices, marker } = await makeWorktree(order, {
        root: await realpath(this.#root),
        suffix: session.id.slice(0, 8),
        env: this.env,
        trusted: await this.#trusts({ origin, path: origin.cwd }),
        signal,
        claim,
        records: () => this.#recorded(),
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
      await this.#records.set(keyOf(record), { ...record, origin, arrival })
      await rm(marker)
      return { ...record, origin }
    } catch (error) {
      if (claimed) await this.#undo(claimed).catch((cause: unknown) => this.#app.log.error(cause))
      if (this.#closing.signal.aborted)
        throw new Refusal(503, 'server_stopping', 'The server stopped before the worktree was ready.', { retry: true })
      throw signal.aborted ? new Refusal(409, 'checkout_stopped', 'It was stopped, and no session was made.') : error
    }
  }

  async #trusts({ origin, path }: Pick<WorktreeRecord, 'origin' | 'path'>, session?: Session) {
    return !!(await this.#app.lifecycle.preferences.trusts(session ?? origin ?? { agent: '', cwd: path }))
  }

  /** When in doubt, it is not. One that has no base is compared with the branch that its repository is on. */
  async #isMerged(record: WorktreeRecord) {
    try {
      const base = record.base ?? (await gitOutput(await openGit(record.common, this.env), 'branch', '--show-current'))
      const folder = { path: record.path, base, trusted: await this.#trusts(record), env: this.env }
      return !!(await (await gitActions()).readState(folder)).merged
    } catch (error) {
      if (error instanceof Refusal) return false
      throw error
    }
  }

  /** Takes its turn among the repository's git writes, if the folder that it was made from is still in a repository. */
  async #writing(record: WorktreeRecord, job: (open: OpenGit) => Promise<void>) {
    const { origin, path, branch, common } = record
    const open = this.gitFor(record)
    const folder = { path: origin?.cwd ?? path, base: branch, trusted: await this.#trusts(record), env: this.env }
    if (!existsSync(folder.path) || !existsSync(common)) return job(open)
    await (await gitActions()).withWriteLock(folder, () => job(open))
  }

  async #undo(record: WorktreeRecord) {
    await this.#writing(record, (open) => removeByForce(record, open))
    await this.#forget(record)
  }

  async #removeOrKeep(record: WorktreeRecord, inTerminal = false) {
    let removed = false
    try {
      const worktree = await this.describe(record)
      if (inTerminal || hasWork(worktree) || worktree.locked || worktree.problem || worktree.sessions?.length) return
      await this.#writing(record, (open) => removeClean(record, open, !!worktree.caches?.length))
      removed = true
    } finally {
      if (removed) await this.#forget(record)
      else
        await this.#records.update(
          keyOf(record),
          (stored) => stored && { ...record, arrival: undefined, stage: 'kept' },
        )
    }
  }

  #forget(record: WorktreeRecord) {
    return this.#records.update(keyOf(record), (stored) => (stored?.path === record.path ? undefined : stored))
  }

  #serially(record: WorktreeRecord, job: () => Promise<void>) {
    return this.#removals(() => {
      this.#removing = record
      return job().finally(() => (this.#removing = undefined))
    })
  }

  #afterRemovals() {
    return this.#removals(() => {})
  }

  async #recorded() {
    return (await this.#records.list()).map(({ value }) => value)
  }

  /** With those that have no record: made after a backup that was restored, or kept by an earlier version. */
  async #all() {
    const root = await realpath(this.#root).catch(() => this.#root)
    const entries = await readdir(root, { withFileTypes: true }).catch(() => [])
    const records = await this.#recorded()
    for (const entry of entries) {
      const path = join(root, entry.name)
      const suffix = /-([0-9a-f]{8})$/.exec(entry.name)?.[1]
      if (!suffix || !entry.isDirectory() || records.some((record) => record.path === path)) continue
      // If git cannot read it, `inspect` says why.
      const common = await openGit(path, this.env)
        .then(commonFolder)
        .catch(() => path)
      records.push({ path, branch: branchFor(suffix), common, stage: 'kept' })
    }
    return records.sort((a, b) => a.path.localeCompare(b.path))
  }

  async #ownerless(among?: WorktreeRecord[]) {
    const records = among ?? (await this.#all()).filter(({ stage }) => stage !== 'checkout')
    if (records.length === 0) return []
    const owned = (await this.#sessions()).flatMap(({ cwd, repository }) => (repository ? cwd : []))
    return records.filter((record) => !contains(record, owned))
  }

  async #usersOf(record: WorktreeRecord) {
    const sessions = await this.#sessions()
    const inside = new Set<string>()
    for (const cwd of new Set(sessions.map(({ cwd }) => cwd))) if (contains(record, await pathsOf(cwd))) inside.add(cwd)
    return sessions.filter(({ cwd }) => inside.has(cwd))
  }

  async #sessions(): Promise<SessionFolder[]> {
    return [...this.#arriving.values(), ...(await this.#app.storage.sessions.folders())]
  }
}
