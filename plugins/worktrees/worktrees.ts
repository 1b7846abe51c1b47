import type { FastifyInstance } from 'fastify'
import { readdir, realpath } from 'node:fs/promises'
import { join, sep } from 'node:path'
import type { Session } from '../../schemas/session.ts'
import type { Worktree } from '../../schemas/worktrees.ts'
import { openGit } from '../../lib/node/git.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { inspect } from './inspect.ts'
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
import type { Period } from './untouched.ts'

/** How the name of a worktree's folder ends. */
const SUFFIX = /-([0-9a-f]{8})$/

/** A session with a `repository` owns the worktree that it is in: it was made for it, or for what it is a fork of. */
type SessionFolder = Pick<Session, 'id' | 'cwd' | 'repository'>

/**
 * The worktrees in the data folder, and who uses them. Each is recorded before git makes it and until git has removed
 * it, so a crash at any point leaves one that the next start finishes with or lists.
 */
export class Worktrees {
  readonly root: string
  readonly env: NodeJS.ProcessEnv
  readonly records: KeyValueStore<WorktreeRecord>
  /** Sessions that are being made, which storage does not have yet. */
  readonly arriving = new Map<string, SessionFolder>()
  readonly #app: FastifyInstance

  constructor(root: string, env: NodeJS.ProcessEnv, app: FastifyInstance) {
    this.root = root
    this.env = env
    this.#app = app
    this.records = app.storage.keyValues('worktrees')
  }

  arrived(id: string) {
    this.arriving.delete(id)
  }

  addPrepared(record: WorktreeRecord, period: Period) {
    return this.records.update(
      keyOf(record),
      (stored) => stored && { ...stored, prepared: [...(stored.prepared ?? []), period] },
    )
  }

  async recordOf({ cwd, repository }: SessionFolder) {
    return repository === undefined ? undefined : this.#holding([cwd])
  }

  /** What others need to know of the worktree that a session is in, its own or not. `secrets` must never be committed. */
  async taskOf(session: Session): Promise<{ base?: string; secrets?: string[]; trusted: boolean } | undefined> {
    const record = await this.#holding(await pathsOf(session.cwd))
    const trusted = !!record && !!(await this.#app.lifecycle.preferences.trusts(session))
    return record && { base: record.base, secrets: record.copied, trusted }
  }

  gitFor(record: WorktreeRecord, session?: Session): OpenGit {
    return async (folder) => openGit(folder, this.env, await this.trusts(record, session))
  }

  async describe(record: WorktreeRecord, session?: Session): Promise<Worktree> {
    const worktree = await inspect(record, this.gitFor(record, session), () => this.#isMerged(record))
    return { ...worktree, sessions: (await this.#usersOf(record)).map(({ id }) => id) }
  }

  async ownersOf(record: WorktreeRecord) {
    return (await this.#usersOf(record)).filter(({ cwd, repository }) => repository && contains(record, [cwd]))
  }

  async trusts({ origin, path }: Pick<WorktreeRecord, 'origin' | 'path'>, session?: Session) {
    return !!(await this.#app.lifecycle.preferences.trusts(session ?? origin ?? { agent: '', cwd: path }))
  }

  /** When in doubt, it is not. One that has no base is compared with the branch that its repository is on. */
  async #isMerged(record: WorktreeRecord) {
    try {
      const base = record.base ?? (await gitOutput(await openGit(record.common, this.env), 'branch', '--show-current'))
      const folder = { path: record.path, base, trusted: await this.trusts(record), env: this.env }
      return !!(await (await import('../../lib/node/git-actions/index.ts')).readState(folder)).merged
    } catch (error) {
      if (error instanceof Refusal) return false
      throw error
    }
  }

  async recorded() {
    return (await this.records.list()).map(({ value }) => value)
  }

  /** With those that have no record: made after a backup that was restored, or kept by an earlier version. */
  async all() {
    const root = await realpath(this.root).catch(() => this.root)
    const entries = await readdir(root, { withFileTypes: true }).catch(() => [])
    const records = await this.recorded()
    for (const entry of entries) {
      const path = join(root, entry.name)
      const suffix = SUFFIX.exec(entry.name)?.[1]
      if (!suffix || !entry.isDirectory() || records.some((record) => record.path === path)) continue
      // If git cannot read it, `inspect` says why.
      const common = await openGit(path, this.env)
        .then(commonFolder)
        .catch(() => path)
      records.push({ path, branch: branchFor(suffix), common, stage: 'kept' })
    }
    return records.sort((a, b) => a.path.localeCompare(b.path))
  }

  async ownerless(among?: WorktreeRecord[]) {
    const records = among ?? (await this.all()).filter(({ stage }) => stage !== 'checkout')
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
    return [...this.arriving.values(), ...(await this.#app.storage.sessions.folders())]
  }

  /** A worktree's key is in its folder's name, so only the folders above these paths are looked up. */
  async #holding(paths: string[]) {
    for (const name of paths.flatMap((path) => path.split(sep))) {
      const record = SUFFIX.test(name) ? await this.records.get(keyOf({ path: name })) : undefined
      if (record && contains(record, paths)) return record
    }
    return undefined
  }
}
