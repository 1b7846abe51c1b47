// The jobs of the snapshot thread. They run one at a time, so none sees another's half-done work.
import { realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { isWithin } from '../../../lib/node/paths.ts'
import type { RawPath } from '../../../lib/node/raw-path.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { Journal } from './journal.ts'
import { planRewind, type TreePair } from './plan.ts'
import { Restore } from './restore.ts'
import { noCheckpoints, Scanner } from './scanner.ts'
import { Store, type Capture } from './store.ts'
import { changes, folderOf, leftOutIn, lookUp } from './trees.ts'
import { LIMITS } from './types.ts'
import type * as Types from './types.ts'

/** Scanners are forgotten, the least lately used first, when together they remember more paths than this. */
const REMEMBERED_PATHS = 250_000

/** A larger store is vacuumed when the thread is idle, so that a deletion costs what its own session does. */
const QUICK_VACUUM_BYTES = 4 * 2 ** 20

export interface Progress {
  part: string
  share: number
}

function resolved(folder: string) {
  try {
    return realpathSync.native(folder)
  } catch {
    return undefined
  }
}

export class Engine {
  readonly #store: Store
  readonly #limits: Types.Limits
  readonly #env: NodeJS.ProcessEnv
  readonly #scanners = new Map<string, Scanner>()
  /** Freed content may still be in the WAL. So it may after a crash. */
  #mustFlush = true

  constructor({ data, env, limits }: Types.SnapshotOptions) {
    this.#limits = { ...LIMITS, ...limits }
    this.#env = env
    this.#store = new Store(data, this.#limits.freeBytes)
  }

  /** Before each job: ends any rewind that was cut short, so that no snapshot sees its staged files. */
  prepare() {
    this.#store.rollBack()
    for (const journal of Journal.all(this.#store.folder)) this.#end(journal)
  }

  /** After each job: drops what it left unfinished or unused. False if a backup holds up the erasing. */
  tidy(): boolean {
    this.#store.rollBack()
    this.#store.sweep()
    if (this.#mustFlush) this.#mustFlush = !this.#store.flush()
    return !this.#mustFlush
  }

  /** `idle` says that nobody waits, so there is time for a large store's vacuum. */
  close(idle = false) {
    if (idle) this.#store.vacuum(Infinity)
    this.#store.close()
  }

  /**
   * Snapshots a folder, or does a share of that, so that others' jobs get a turn. The part that is done is kept as a
   * snapshot whose id only the next step gets. Shares grow, so it ends even if the files keep changing.
   */
  async takeStep(owner: string, folder: string, last?: Progress): Promise<Types.TakenSnapshot | Progress> {
    const share = last?.share ?? this.#limits.filesPerStep
    try {
      const { partial, leftOut, ...capture } = await this.#capture(folder, share)
      const snapshot = this.#store.addSnapshot(owner, capture)
      this.#keepToCap(snapshot.id)
      return partial ? { part: snapshot.id, share: share * 1.1 } : { ...snapshot, leftOut }
    } catch (error) {
      this.#store.rollBack()
      throw error
    } finally {
      if (last) this.#store.removeSnapshot(last.part)
      this.#store.commit()
    }
  }

  /** Whether the next snapshot of this folder only has to look for changes. */
  knows(folder: string): boolean {
    return this.#scanners.has(resolved(folder) ?? folder)
  }

  /** Undefined for a snapshot that is gone. */
  find(id: string): Types.Snapshot | undefined {
    const found = this.#store.snapshot(id)
    return found && { id, owner: found.owner, folder: found.folder, at: found.at, head: found.head }
  }

  /** What changed from one snapshot to another, or to its folder as it is now. */
  async compare(from: string, to?: string): Promise<Types.Change[]> {
    const before = this.#snapshot(from)
    const after = to === undefined ? await this.#captureAgain(before.folder) : this.#snapshot(to)
    return [...changes(this.#store, folderOf(before.tree), folderOf(after.tree))]
  }

  /** `compare`, with what the later side leaves out, and the commits of both. `brief` skips a walk to find the former. */
  async describe(from: string, to?: string, brief = false) {
    const before = this.#snapshot(from)
    const after = to === undefined ? await this.#captureAgain(before.folder) : this.#snapshot(to)
    return {
      folder: before.folder,
      heads: { from: before.head, to: after.head },
      changes: [...changes(this.#store, folderOf(before.tree), folderOf(after.tree))],
      leftOut: brief ? [] : 'leftOut' in after ? after.leftOut : [...leftOutIn(this.#store, folderOf(after.tree))],
    }
  }

  /** A file's bytes, or a link's target. Undefined if the snapshot holds neither at that path. */
  read(id: string, path: RawPath): Uint8Array | undefined {
    const version = lookUp(this.#store, this.#snapshot(id).tree, path)
    // A copy, since a small Buffer shares its memory with others, and all of that would be sent.
    if (version?.kind === 'file' || version?.kind === 'link') return new Uint8Array(this.#store.read(version.hash))
    return undefined
  }

  /** What `rewind` would do now. `pairs` are the abandoned turns and any rewinds among them, oldest first. */
  async plan(pairs: Types.Pair[]): Promise<Types.RewindPlan> {
    const { files, skipped, headMoved } = (await this.#plan(pairs)).plan
    return { files, skipped, headMoved }
  }

  /**
   * Reverses what the pairs changed. Acknowledge the outcome once it is recorded. If it rejects, no file was changed,
   * unless `recover` has an outcome for it.
   */
  async rewind(owner: string, pairs: Types.Pair[], { force, note }: Types.RewindOptions = {}) {
    const { now, plan } = await this.#plan(pairs)
    const conflicts = plan.files.filter(({ conflict }) => conflict).length
    if (conflicts > 0 && !force) {
      const message = `Someone else also changed ${conflicts} of these files. Force the rewind to overwrite them.`
      throw new Refusal(409, 'rewind_conflict', message)
    }
    return this.#restore(owner, now, plan, note)
  }

  /** Makes a fresh worktree's files those of a snapshot. It is a rewind of that folder, with an outcome to acknowledge. */
  async checkOut(owner: string, id: string, folder: string, note?: string) {
    const { tree } = this.#snapshot(id)
    const now = await this.#capture(folder)
    return this.#restore(owner, now, planRewind(this.#store, [[tree, now.tree]], now.tree), note)
  }

  /** The outcomes that were not acknowledged. One that a crash cut short is first finished or rolled back. */
  recover(): Types.RewindOutcome[] {
    return Journal.all(this.#store.folder).map((journal) => this.#outcome(journal))
  }

  acknowledge({ after }: Types.Pair): void {
    for (const journal of Journal.all(this.#store.folder)) if (journal.rewind.after === after) journal.remove()
  }

  /** Bytes on disk: of the whole store, or of all that one owner needs, shared or not. */
  usage(owner?: string): number {
    return owner === undefined ? this.#store.totalBytes() : this.#store.bytesOf(owner)
  }

  /**
   * Removes an owner's snapshots, and erases content that no other needs. What is `pending` finishes by itself. It
   * writes before it frees: after `disk_full`, make a little room and call it again.
   */
  free(owner: string): { pending: boolean } {
    for (const journal of Journal.all(this.#store.folder)) if (journal.rewind.owner === owner) journal.remove()
    const ids = this.#store.snapshotsOf(owner)
    for (const id of ids) this.#store.removeSnapshot(id)
    this.#store.sweep()
    if (ids.length > 0) this.#store.markForVacuum()
    const vacuumed = this.#store.vacuum(QUICK_VACUUM_BYTES)
    this.#mustFlush ||= ids.length > 0 || vacuumed
    return { pending: !this.tidy() }
  }

  #snapshot(id: string) {
    const found = this.#store.snapshot(id)
    if (found) return found
    throw new Refusal(410, 'checkpoint_gone', 'This checkpoint is gone. The oldest are removed to save space.')
  }

  async #capture(path: string, share = Infinity) {
    const folder = resolved(path)
    if (!folder) throw new Refusal(409, 'folder_not_found', `The folder ${path} is gone.`)
    const home = this.#env.HOME ?? homedir()
    if (isWithin(folder, resolved(home) ?? home)) throw noCheckpoints('this is the home folder, or holds it')
    const scanner = this.#scanners.get(folder) ?? new Scanner(folder, this.#env)
    this.#scanners.delete(folder)
    const capture = await scanner.capture(this.#store, this.#limits, share)
    let paths = scanner.size
    for (const [other, { size }] of [...this.#scanners].reverse()) {
      if ((paths += size) > REMEMBERED_PATHS) this.#scanners.delete(other)
    }
    this.#scanners.set(folder, scanner)
    return capture
  }

  /** Captures a snapshot's folder, unless a link now leads from there to another. */
  #captureAgain(folder: string) {
    if (resolved(folder) === folder) return this.#capture(folder)
    throw new Refusal(409, 'folder_not_found', `The folder ${folder} is gone.`)
  }

  async #plan(pairs: Types.Pair[]) {
    const snapshots = pairs.map(({ before, after }) => [this.#snapshot(before), this.#snapshot(after)] as const)
    const first = snapshots[0]?.[0]
    if (!first || snapshots.flat().some(({ folder }) => folder !== first.folder)) {
      throw new Refusal(409, 'no_checkpoints', 'These turns have no checkpoints of one folder to go back to.')
    }
    const now = await this.#captureAgain(first.folder)
    const trees = snapshots.map(([before, after], i): TreePair => [before.tree, after.tree, pairs[i]?.uncertain])
    const headMoved = first.head === now.head ? undefined : { from: first.head, to: now.head }
    return { now, plan: { ...planRewind(this.#store, trees, now.tree), headMoved } }
  }

  /** Both snapshots are on the disk before any file is touched, so nothing has to be stored afterwards. */
  #restore(owner: string, now: Capture, { tree, ...plan }: Types.RewindPlan & { tree: string }, note?: string) {
    const before = this.#store.addSnapshot(owner, now).id
    const after = this.#store.addSnapshot(owner, { ...now, tree }).id
    this.#store.commit()
    const { skipped, headMoved } = plan
    let journal: Journal | undefined
    try {
      this.#store.sync()
      journal = Journal.begin(this.#store.folder, { owner, note, before, after, skipped, headMoved })
      this.#restoreOf(journal)?.stage()
      journal.moveTo('applying')
    } catch (error) {
      if (journal) this.#restoreOf(journal)?.rollBack()
      journal?.remove()
      for (const id of [before, after]) this.#store.removeSnapshot(id)
      this.#store.commit()
      throw error
    }
    this.#end(journal)
    return { ...plan, ...this.#outcome(journal) }
  }

  #restoreOf({ rewind }: Journal) {
    const [before, after] = [this.#store.snapshot(rewind.before), this.#store.snapshot(rewind.after)]
    return before && after && new Restore(this.#store, before, after)
  }

  #end(journal: Journal) {
    if (journal.phase === 'staging') {
      this.#restoreOf(journal)?.rollBack()
      journal.moveTo('rolled_back')
    } else if (journal.phase === 'applying') {
      this.#restoreOf(journal)?.apply()
      journal.moveTo('finished')
    }
  }

  #outcome(journal: Journal): Types.RewindOutcome {
    if (journal.phase !== 'finished') return { ...journal.rewind, state: 'rolled_back', unrestored: [] }
    return { ...journal.rewind, state: 'finished', unrestored: this.#restoreOf(journal)?.unrestored() ?? [] }
  }

  /** Commits. The newest snapshot stays whatever its size. */
  #keepToCap(newest: string) {
    this.#store.commit()
    while (this.#store.totalBytes() > this.#limits.storeBytes) {
      const oldest = this.#store.oldest()
      if (!oldest || oldest === newest) return
      this.#store.removeSnapshot(oldest)
      this.#store.commit()
      this.#store.sweep()
    }
  }
}
