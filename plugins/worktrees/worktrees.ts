import { existsSync } from 'node:fs'
import { mkdir, readdir, realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Session } from '../../schemas/session.ts'
import type { CheckoutProgress, Worktree } from '../../schemas/worktrees.ts'
import { openGit } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import { type Context, checkFolder } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { checkOut, isCheckedOut, planWorktree, removeByForce, removeClean, removeFolder } from './checkout.ts'
import { inspect } from './inspect.ts'
import { branchFor, commonFolder, holds, namesOf, type Open, type Place } from './place.ts'

/** A session with a `repository` owns the worktree that it is in: it was made for it, or for what it is a fork of. */
type User = Pick<Session, 'id' | 'cwd' | 'repository'>

const hasWork = ({ uncommitted, unmerged }: Worktree) => uncommitted || unmerged > 0

/**
 * The worktrees in the data folder. Each is recorded before git makes it and until git has removed it, so a crash at
 * any point leaves one that the next start finishes with or lists.
 */
export class Worktrees {
  readonly #root: string
  readonly #env: NodeJS.ProcessEnv
  readonly #context: Context
  /** By the branch that was made for each. */
  readonly #places: KeyValueStore<Place>
  /** Sessions that are being made, which storage does not have yet. */
  readonly #arriving = new Map<string, User>()
  /** By the id of the request. */
  readonly #progress = new Map<string, CheckoutProgress>()
  /** Not used again: the git of an earlier server may still be at work under such a name. */
  readonly #abandoned = new Set<string>()
  readonly #closing = new AbortController()
  readonly #checkouts = new Set<Promise<unknown>>()
  /** One removal at a time, or two worktrees could each be taken for a copy of the other's commits. */
  #removals: Promise<unknown> = Promise.resolve()
  #removing: Place | undefined

  constructor(root: string, env: NodeJS.ProcessEnv, context: Context) {
    this.#root = root
    this.#env = env
    this.#context = context
    this.#places = context.storage.keyValues('worktrees')
  }

  /** From now on, no worktree is removed from under this session. */
  async arrive(session: Session) {
    this.#arriving.set(session.id, session)
    if (!this.#removing || !holds(this.#removing, await namesOf(session.cwd))) return
    await this.#removals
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

  async placeOf({ cwd, repository }: User) {
    return repository === undefined ? undefined : (await this.#recorded()).find((place) => holds(place, [cwd]))
  }

  gitFor({ origin, path }: Place, session?: Session): Open {
    const asked = session ?? origin ?? { agent: '', cwd: path }
    return async (folder) => openGit(folder, this.#env, await this.#context.preferences.trusts(asked))
  }

  async describe(place: Place, session?: Session): Promise<Worktree> {
    const worktree = await inspect(place, this.gitFor(place, session))
    return { ...worktree, sessions: (await this.#usersOf(place)).map(({ id }) => id) }
  }

  async ownersOf(place: Place) {
    return (await this.#usersOf(place)).filter(({ cwd, repository }) => repository && holds(place, [cwd]))
  }

  /** The session is gone, so its worktree goes too, unless that would lose anything. */
  async leave(session: Session) {
    this.arrived(session.id)
    const place = await this.placeOf(session)
    if (!place) return
    const origin = { cwd: session.repository ?? session.cwd, agent: session.agent }
    await this.#serially(place, () => this.#removeOrKeep({ ...place, origin }, !!session.openInTerminal))
  }

  /** Those that have outlived their sessions. */
  async kept(): Promise<Worktree[]> {
    await this.#removals
    const worktrees: Worktree[] = []
    for (const place of await this.#ownerless()) worktrees.push(await this.describe(place))
    return worktrees
  }

  /** Removes one of `kept`. Its work goes only if `discard` shows that the caller has seen it as it is now. */
  async remove(name: string, discard?: string) {
    const place = (await this.#all()).find(({ path }) => basename(path) === name)
    if (!place) throw new Refusal(404, 'no_worktree', 'There is no such worktree. It may have been removed.')
    await this.#serially(place, async () => {
      const worktree = await this.describe(place)
      if (worktree.sessions?.length || place.stage === 'checkout')
        throw new Refusal(409, 'worktree_in_use', 'A session works in this worktree. Delete that session first.')
      if (worktree.locked)
        throw new Refusal(409, 'worktree_locked', `It is locked. Run \`git worktree unlock\` on ${place.path} first.`)
      if (hasWork(worktree) && discard !== worktree.fingerprint) {
        const message = 'This worktree has work that you have not agreed to lose. Look at it again.'
        throw new Refusal(409, 'worktree_has_work', message)
      }
      // Git could not say what the branch holds, so that stays.
      await (worktree.problem ? removeFolder(place) : removeByForce(place, this.gitFor(place)))
      await this.#forget(place)
    })
  }

  /** Finishes what a server that was killed left half made or half removed. */
  async recover() {
    for (const place of await this.#ownerless((await this.#recorded()).filter(({ stage }) => stage !== 'kept'))) {
      this.#abandoned.add(place.branch)
      void this.#serially(place, async () => {
        const halfMade = place.stage === 'checkout' && !(await isCheckedOut(place, this.gitFor(place)))
        await (halfMade ? this.#undo(place) : this.#removeOrKeep(place))
      }).catch((error: unknown) => this.#context.log.error(error))
    }
  }

  /** Stops every checkout, and waits until each is undone. */
  async close() {
    this.#closing.abort()
    await Promise.allSettled([...this.#checkouts, this.#removals])
  }

  async #create(session: Session, progress: CheckoutProgress) {
    const origin = { cwd: session.cwd, agent: session.agent }
    const open: Open = async (folder) => openGit(folder, this.#env, await this.#context.preferences.trusts(origin))
    const claim = async (place: Place) =>
      !this.#abandoned.has(place.branch) &&
      !(await this.#places.update(place.branch, (other) => other ?? { ...place, origin, stage: 'checkout' }))
    await mkdir(this.#root, { recursive: true, mode: 0o700 })
    const root = await realpath(this.#root)
    const { place, inner } = await planWorktree(open, origin.cwd, root, session.id.slice(0, 8), claim)
    try {
      const onProgress = (done: number, total: number) => Object.assign(progress, { done, total })
      await checkOut(open, origin.cwd, place, { signal: this.#closing.signal, onProgress })
      // At once, so that it never looks ownerless.
      const cwd = existsSync(inner) ? inner : place.path
      Object.assign(session, { cwd, branch: place.branch, repository: origin.cwd })
      await this.#places.set(place.branch, { ...place, origin })
    } catch (error) {
      await this.#undo(place).catch((cause: unknown) => this.#context.log.error(cause))
      if (!this.#closing.signal.aborted) throw error
      throw new Refusal(503, 'server_stopping', 'The server stopped before the worktree was ready.', { retry: true })
    }
  }

  async #undo(place: Place) {
    await removeByForce(place, this.gitFor(place))
    await this.#forget(place)
  }

  async #removeOrKeep(place: Place, inTerminal = false) {
    let removed = false
    try {
      const worktree = await this.describe(place)
      if (inTerminal || hasWork(worktree) || worktree.locked || worktree.problem || worktree.sessions?.length) return
      await removeClean(place, this.gitFor(place))
      removed = true
    } finally {
      if (removed) await this.#forget(place)
      else await this.#places.update(place.branch, (stored) => stored && { ...place, stage: 'kept' })
    }
  }

  #forget({ branch, path }: Place) {
    return this.#places.update(branch, (stored) => (stored?.path === path ? undefined : stored))
  }

  #serially(place: Place, job: () => Promise<void>) {
    const done = this.#removals.then(() => {
      this.#removing = place
      return job().finally(() => (this.#removing = undefined))
    })
    this.#removals = done.catch(() => {})
    return done
  }

  async #recorded() {
    return (await this.#places.list()).map(({ value }) => value)
  }

  /** With those that have no record: made after a backup that was restored, or kept by an earlier version. */
  async #all() {
    const root = await realpath(this.#root).catch(() => this.#root)
    const entries = await readdir(root, { withFileTypes: true }).catch(() => [])
    const places = await this.#recorded()
    for (const entry of entries) {
      const path = join(root, entry.name)
      const suffix = /-([0-9a-f]{8})$/.exec(entry.name)?.[1]
      if (!suffix || !entry.isDirectory() || places.some((place) => place.path === path)) continue
      // If git cannot read it, `inspect` says why.
      const common = await openGit(path, this.#env)
        .then(commonFolder)
        .catch(() => path)
      places.push({ path, branch: branchFor(suffix), common, stage: 'kept' })
    }
    return places.sort((a, b) => a.path.localeCompare(b.path))
  }

  async #ownerless(among?: Place[]) {
    const places = among ?? (await this.#all()).filter(({ stage }) => stage !== 'checkout')
    if (places.length === 0) return []
    const owned = (await this.#sessions()).flatMap(({ cwd, repository }) => (repository ? cwd : []))
    return places.filter((place) => !holds(place, owned))
  }

  async #usersOf(place: Place) {
    const sessions = await this.#sessions()
    const inside = new Set<string>()
    for (const cwd of new Set(sessions.map(({ cwd }) => cwd))) if (holds(place, await namesOf(cwd))) inside.add(cwd)
    return sessions.filter(({ cwd }) => inside.has(cwd))
  }

  async #sessions(): Promise<User[]> {
    return [...this.#arriving.values(), ...(await this.#context.storage.sessions.folders())]
  }
}
