import type { FastifyBaseLogger } from 'fastify'
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import pLimit from 'p-limit'
import type { Session } from '../../schemas/session.ts'
import type { Worktree } from '../../schemas/worktrees.ts'
import { hasWork } from '../../lib/display/worktrees.ts'
import { Refusal } from '../../lib/refusal.ts'
import { checkFolder } from '../session-lifecycle/index.ts'
import { contains, keyOf, pathsOf, type OpenGit, type WorktreeRecord } from './record.ts'
import { isHalfMade, removeByForce, removeClean, removeFolder } from './remove.ts'
import type { Worktrees } from './worktrees.ts'

/** Removes the worktrees that no session needs, and keeps those that hold work. */
export class Removals {
  /** Keys that are not used again: the git of an earlier server may still be at work under such a name. */
  readonly abandoned = new Set<string>()
  /** Resolves when what `recover` found has been dealt with. */
  recovered: Promise<unknown> | undefined
  readonly #worktrees: Worktrees
  readonly #log: FastifyBaseLogger
  /** One removal at a time, or two worktrees could each be taken for a copy of the other's commits. */
  readonly #queue = pLimit(1)
  #removing: WorktreeRecord | undefined

  constructor(worktrees: Worktrees, log: FastifyBaseLogger) {
    this.#worktrees = worktrees
    this.#log = log
  }

  /** From now on, no worktree is removed from under this session. */
  async arrive(session: Session) {
    this.#worktrees.arriving.set(session.id, session)
    if (!this.#removing || !contains(this.#removing, await pathsOf(session.cwd))) return
    await this.finished()
    await checkFolder(session.cwd)
  }

  /** The session is gone, so its worktree goes too, unless that would lose anything. */
  async leave(session: Session) {
    this.#worktrees.arrived(session.id)
    const record = await this.#worktrees.recordOf(session)
    if (!record) return
    const origin = { cwd: session.repository ?? session.cwd, agent: session.agent }
    await this.#serially(record, () => this.#removeOrKeep({ ...record, origin }, !!session.openInTerminal))
  }

  /** Those that have outlived their sessions. */
  async kept(): Promise<Worktree[]> {
    await this.finished()
    const worktrees: Worktree[] = []
    for (const record of await this.#worktrees.ownerless()) worktrees.push(await this.#worktrees.describe(record))
    return worktrees
  }

  /** Removes one of `kept`. Its work goes only if `discard` shows that the caller has seen it as it is now. */
  async remove(name: string, discard?: string) {
    const record = (await this.#worktrees.all()).find(({ path }) => basename(path) === name)
    if (!record) throw new Refusal(404, 'no_worktree', 'There is no such worktree. It may have been removed.')
    await this.#serially(record, async () => {
      const worktree = await this.#worktrees.describe(record)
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
    const records = await this.#worktrees.ownerless(
      (await this.#worktrees.recorded()).filter(({ stage }) => stage !== 'kept'),
    )
    const removals = records.map((record) => {
      this.abandoned.add(keyOf(record))
      return this.#serially(record, async () => {
        await ((await isHalfMade(record, this.#worktrees.gitFor(record)))
          ? this.undo(record)
          : this.#removeOrKeep(record))
      }).catch((error: unknown) => this.#log.error(error))
    })
    this.recovered = Promise.all(removals)
  }

  async undo(record: WorktreeRecord) {
    await this.#writing(record, (open) => removeByForce(record, open))
    await this.#forget(record)
  }

  finished() {
    return this.#queue(() => {})
  }

  /** Takes its turn among the repository's git writes, if the folder that it was made from is still in a repository. */
  async #writing(record: WorktreeRecord, job: (open: OpenGit) => Promise<void>) {
    const { origin, path, branch, common } = record
    const open = this.#worktrees.gitFor(record)
    const folder = {
      path: origin?.cwd ?? path,
      base: branch,
      trusted: await this.#worktrees.trusts(record),
      env: this.#worktrees.env,
    }
    if (!existsSync(folder.path) || !existsSync(common)) return job(open)
    await (await import('../../lib/node/git-actions/index.ts')).withWriteLock(folder, () => job(open))
  }

  async #removeOrKeep(record: WorktreeRecord, inTerminal = false) {
    let removed = false
    try {
      const worktree = await this.#worktrees.describe(record)
      if (inTerminal || hasWork(worktree) || worktree.locked || worktree.problem || worktree.sessions?.length) return
      await this.#writing(record, (open) => removeClean(record, open, !!worktree.caches?.length))
      removed = true
    } finally {
      if (removed) await this.#forget(record)
      else
        await this.#worktrees.records.update(
          keyOf(record),
          (stored) => stored && { ...record, arrival: undefined, stage: 'kept' },
        )
    }
  }

  #forget(record: WorktreeRecord) {
    return this.#worktrees.records.update(keyOf(record), (stored) =>
      stored?.path === record.path ? undefined : stored,
    )
  }

  #serially(record: WorktreeRecord, job: () => Promise<void>) {
    return this.#queue(() => {
      this.#removing = record
      return job().finally(() => (this.#removing = undefined))
    })
  }
}
