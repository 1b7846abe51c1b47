import type { FastifyInstance } from 'fastify'
import { existsSync } from 'node:fs'
import { mkdir, readdir, realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import pLimit from 'p-limit'
import type { Session } from '../../schemas/session.ts'
import type { CheckoutProgress, Worktree } from '../../schemas/worktrees.ts'
import { openGit } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import { checkFolder } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { checkOut, isCheckedOut, planWorktree, removeByForce, removeClean, removeFolder } from './checkout.ts'
import { inspect } from './inspect.ts'
import { branchFor, commonFolder, contains, pathsOf, type OpenGit, type WorktreeRecord } from './record.ts'

/** A session with a `repository` owns the worktree that it is in: it was made for it, or for what it is a fork of. */
type SessionFolder = Pick<Session, 'id' | 'cwd' | 'repository'>

const hasWork = ({ uncommitted, unmerged }: Worktree) => uncommitted || unmerged > 0

/**
 * The worktrees in the data folder. Each is recorded before git makes it and until git has removed it, so a crash at
 * any point leaves one that the next start finishes with or lists.
 */
export class Worktrees {
  readonly #root: string
  readonly #env: NodeJS.ProcessEnv
  readonly #app: FastifyInstance
  /** By the branch that was made for each. */
  readonly #records: KeyValueStore<WorktreeRecord>
  /** Sessions that are being made, which storage does not have yet. */
  readonly #arriving = new Map<string, SessionFolder>()
  /** By the id of the request. */
  readonly #progress = new Map<string, CheckoutProgress>()
  /** Not used again: the git of an earlier server may still be at work under such a name. */
  readonly #abandoned = new Set<string>()
  readonly #closing = new AbortController()
  readonly #checkouts = new Set<Promise<unknown>>()
  /** One removal at a time, or two worktrees could each be taken for a copy of the other's commits. */
  readonly #removals = pLimit(1)
  #removing: WorktreeRecord | undefined

  constructor(root: string, env: NodeJS.ProcessEnv, app: FastifyInstance) {
    this.#root = root
    this.#env = env
    this.#app = app
    this.#records = app.storage.keyValues('worktrees')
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
  async create(session: Session, requestId = session.id) {
    const progress: CheckoutProgress = { running: true }
    const creating = this.#create(session, progress)
    this.#progress.set(requestId, progress)
    this.#checkouts.add(creating)
    await creating.finally(() => {
      this.#progress.delete(requestId)
      this.#checkouts.delete(creating)
    })
  }

  progress = (requestId: string) => this.#progress.get(requestId) ?? { running: false }

  async recordOf({ cwd, repository }: SessionFolder) {
    return repository === undefined ? undefined : (await this.#recorded()).find((record) => contains(record, [cwd]))
  }

  /** What others need to know of a session's worktree, if it has one. `secrets` must never be committed. */
  async taskOf(session: Session): Promise<{ base?: string; secrets?: string[]; trusted: boolean } | undefined> {
    const record = await this.recordOf(session)
    const trusted = !!record && !!(await this.#app.lifecycle.preferences.trusts(session))
    return record && { base: record.base, secrets: record.copied, trusted }
  }

  gitFor({ origin, path }: Pick<WorktreeRecord, 'origin' | 'path'>, session?: Session): OpenGit {
    const asked = session ?? origin ?? { agent: '', cwd: path }
    return async (folder) => openGit(folder, this.#env, await this.#app.lifecycle.preferences.trusts(asked))
  }

  async describe(record: WorktreeRecord, session?: Session): Promise<Worktree> {
    const worktree = await inspect(record, this.gitFor(record, session))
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
      await (worktree.problem ? removeFolder(record) : removeByForce(record, this.gitFor(record)))
      await this.#forget(record)
    })
  }

  /** Finishes what a server that was killed left half made or half removed. */
  async recover() {
    for (const record of await this.#ownerless((await this.#recorded()).filter(({ stage }) => stage !== 'kept'))) {
      this.#abandoned.add(record.branch)
      void this.#serially(record, async () => {
        const halfMade = record.stage === 'checkout' && !(await isCheckedOut(record, this.gitFor(record)))
        await (halfMade ? this.#undo(record) : this.#removeOrKeep(record))
      }).catch((error: unknown) => this.#app.log.error(error))
    }
  }

  /** Stops every checkout, and waits until each is undone. */
  async close() {
    this.#closing.abort()
    await Promise.allSettled([...this.#checkouts, this.#afterRemovals()])
  }

  async #create(session: Session, progress: CheckoutProgress) {
    const origin = { cwd: session.cwd, agent: session.agent }
    const open = this.gitFor({ origin, path: origin.cwd })
    const claim = async (record: WorktreeRecord) =>
      !this.#abandoned.has(record.branch) &&
      !(await this.#records.update(record.branch, (other) => other ?? { ...record, origin, stage: 'checkout' }))
    await mkdir(this.#root, { recursive: true, mode: 0o700 })
    const root = await realpath(this.#root)
    const { record, inner } = await planWorktree(open, origin.cwd, root, session.id.slice(0, 8), claim)
    try {
      const onProgress = (done: number, total: number) => Object.assign(progress, { done, total })
      await checkOut(open, origin.cwd, record, { signal: this.#closing.signal, onProgress })
      // At once, so that it never looks ownerless.
      const cwd = existsSync(inner) ? inner : record.path
      Object.assign(session, { cwd, branch: record.branch, repository: origin.cwd })
      await this.#records.set(record.branch, { ...record, origin })
    } catch (error) {
      await this.#undo(record).catch((cause: unknown) => this.#app.log.error(cause))
      if (!this.#closing.signal.aborted) throw error
      throw new Refusal(503, 'server_stopping', 'The server stopped before the worktree was ready.', { retry: true })
    }
  }

  async #undo(record: WorktreeRecord) {
    await removeByForce(record, this.gitFor(record))
    await this.#forget(record)
  }

  async #removeOrKeep(record: WorktreeRecord, inTerminal = false) {
    let removed = false
    try {
      const worktree = await this.describe(record)
      if (inTerminal || hasWork(worktree) || worktree.locked || worktree.problem || worktree.sessions?.length) return
      await removeClean(record, this.gitFor(record))
      removed = true
    } finally {
      if (removed) await this.#forget(record)
      else await this.#records.update(record.branch, (stored) => stored && { ...record, stage: 'kept' })
    }
  }

  #forget({ branch, path }: WorktreeRecord) {
    return this.#records.update(branch, (stored) => (stored?.path === path ? undefined : stored))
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
      const common = await openGit(path, this.#env)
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
