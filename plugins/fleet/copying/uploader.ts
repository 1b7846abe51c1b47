import type { FastifyInstance } from 'fastify'
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { BlobInfo } from '../../../schemas/http.ts'
import type { Draft } from '../../../lib/drafts.ts'
import { shareJob } from '../../../lib/queues.ts'
import { isFleetProblem, isSessionGone, Refusal } from '../../../lib/refusal.ts'
import { toJson } from '../../../lib/text.ts'
import { deletionsIn } from '../deletions.ts'
import { deltasBetween, endedDrafts } from '../draft-changes.ts'
import type { Membership } from '../fleet.ts'
import { newCopy, readLocal, type Copy, type LocalState } from './copy.ts'
import { reconcile } from './reconcile.ts'
import { Writer, type Update } from './writer.ts'

/** Commits are at least so far apart. Each wakes every member. */
const GAP_MS = 25
/** A session that is further behind than this is staged. */
const INLINE_BYTES = 64 * 1024
const PAGE_BYTES = 256 * 1024
/** Sessions that were behind at the join go with each commit, so many at most. */
const OLD_PER_COMMIT = 10

/** What the uploader needs of its copier, which outlives it. */
export interface Progress {
  draftsOf(id: string): Draft[]
  /** Call it before reading the session. Call what it returns once all that was read is in PostgreSQL. */
  beginCopy(id: string): () => void
}

/**
 * Copies this machine's sessions for as long as one membership lasts. What is small goes at once, for all sessions in
 * one commit. Blobs and long runs of events are staged beside that, unseen, and become visible with a later commit: so
 * a reader always has a whole prefix, and no session waits for another's backlog.
 */
export class Uploader {
  /** The sessions whose id another member has. */
  readonly duplicates = new Set<string>()
  readonly #app: FastifyInstance
  readonly #membership: Membership
  readonly #progress: Progress
  readonly #writer: Writer
  #copies = new Map<string, Copy>()
  readonly #changed = new Set<string>()
  readonly #old = new Set<string>()
  /** The copies whose `blobs` has all that is not stored. */
  readonly #listed = new WeakSet<Copy>()
  readonly #staging = new Map<string, Promise<void>>()
  readonly #lanes = { changed: pLimit(2), old: pLimit(1) }
  readonly #queued = { changed: new Set<string>(), old: new Set<string>() }
  #wake: (() => void) | undefined

  constructor(app: FastifyInstance, membership: Membership, progress: Progress) {
    this.#app = app
    this.#membership = membership
    this.#progress = progress
    this.#writer = new Writer(membership)
    membership.signal.addEventListener('abort', () => this.#wake?.())
  }

  changed(id: string) {
    this.#changed.add(id)
    this.#wake?.()
  }

  blobStored(id: string, blob: BlobInfo) {
    this.#copies.get(id)?.blobs.set(blob.blob, blob)
  }

  storedHead(id: string) {
    return this.#copies.get(id)?.stored ?? 0
  }

  /** Tells `behind` of each session that needs writing, and then writes until the link is lost. */
  async run(behind: (id: string, head: number) => void) {
    const { copies, current } = await reconcile(this.#app, this.#membership)
    this.#copies = copies
    const heads = new Map((await this.#app.storage.sessions.marks()).map(({ id, head }) => [id, head]))
    const deleted = (await deletionsIn(this.#app.storage).ids()).filter((id) => !heads.has(id) && !copies.has(id))
    if (deleted.length > 0) await this.#writer.recordDeletions(deleted)
    for (const id of new Set([...heads.keys(), ...copies.keys()])) {
      if (current.has(id)) continue
      this.#old.add(id)
      behind(id, heads.get(id) ?? 0)
    }

    while (!this.#membership.signal.aborted) {
      if (this.#changed.size + this.#old.size === 0) await new Promise<void>((wake) => (this.#wake = wake))
      // The owner's own clients are served first.
      await nextTick()
      if (this.#membership.signal.aborted) return
      const gap = sleep(GAP_MS)
      await this.#commit()
      await gap
    }
  }

  async #commit() {
    const changed = new Set(this.#changed)
    this.#changed.clear()
    const ids = new Set(changed)
    for (const id of this.#old) if (ids.add(id).size >= changed.size + OLD_PER_COMMIT) break
    for (const id of ids) this.#old.delete(id)

    await this.#claim([...ids].filter((id) => !this.#copies.has(id)))
    const updates: Update[] = []
    const published: (() => void)[] = []
    const removed = new Map<string, () => void>()
    for (const id of ids) {
      const done = this.#progress.beginCopy(id)
      await this.#unlessUnreadable(id, async () => {
        const [copy, local] = [this.#copies.get(id), await readLocal(this.#app.storage, id)]
        if (!copy) return local && !this.duplicates.has(id) ? this.changed(id) : done()
        if (local?.serial !== copy.serial) return void removed.set(id, local ? () => this.changed(id) : done)
        const update = await this.#catchUp(copy, local)
        if (update) published.push(done)
        else this.#stageLater(copy, changed.has(id) ? 'changed' : 'old')
        // One that keeps falling behind shows what has been staged.
        const step = update ?? (copy.staged && (await this.#updateTo(copy, copy.staged, [], [])))
        if (step && (step.record || step.restartsDrafts || step.deltas.length + step.events.length > 0))
          updates.push(step)
      })
    }

    if (updates.length > 0) await this.#writer.publish(updates)
    for (const done of published) done()
    if (removed.size > 0) await this.#remove(removed)
  }

  async #claim(ids: string[]) {
    const marks = await Promise.all(ids.map((id) => this.#app.storage.sessions.mark(id).catch(() => [])))
    const sessions = marks.flat()
    const rows = sessions.length > 0 ? await this.#writer.claim(sessions) : []
    for (const row of rows) this.#copies.set(row.id, newCopy(row))
    const taken = sessions.map(({ id }) => id).filter((id) => !this.#copies.has(id))
    const news = taken.filter((id) => !this.duplicates.has(id))
    for (const id of ids) this.duplicates.delete(id)
    for (const id of taken) this.duplicates.add(id)
    if (news.length === 0) return
    this.#app.log.warn(
      { code: 'fleet_duplicate', sessions: news },
      'Another member has sessions with these ids, as when a data folder is copied. They work here, and the other members show its own.',
    )
  }

  async #remove(removed: Map<string, () => void>) {
    for (const id of removed.keys()) this.#copies.delete(id)
    await this.#writer.remove([...removed.keys()])
    this.#writer.purge().then(() => removed.forEach((done) => done()), this.#membership.fail)
  }

  /** The update that makes the copy current, unless it needs staging first. */
  async #catchUp(copy: Copy, local: LocalState) {
    const { log, blobs } = this.#app.storage
    const { id } = copy
    const drafts = this.#progress.draftsOf(id)
    if (!this.#listed.has(copy)) {
      this.#listed.add(copy)
      for (const blob of await blobs.list(id)) copy.blobs.set(blob.blob, blob)
    }
    if (copy.blobs.size > 0 || this.#staging.has(id)) return undefined
    const span = { from: copy.stored + 1, to: local.record.session.head, bytes: INLINE_BYTES }
    const entries = span.from <= span.to ? await log.read(id, span) : []
    if (copy.stored + entries.length < span.to) return undefined
    const events = entries.map((entry, i) => ({ pos: span.from + i, entry }))
    copy.stored = span.to
    return this.#updateTo(copy, local, events, drafts)
  }

  /** Moves `copy` on, as if the update were stored. If storing fails, the membership ends, and `copy` with it. */
  async #updateTo(copy: Copy, { record }: LocalState, events: Update['events'], drafts: Draft[]): Promise<Update> {
    const { head } = record.session
    const open = new Set(record.open.approvals.map(({ pos }) => pos))
    for (const pos of copy.amendable) {
      if (open.has(pos) || pos > head) continue
      const [entry] = await this.#app.storage.log.read(copy.id, { from: pos, to: pos, bytes: 0 })
      if (!events.some((event) => event.pos === pos)) events.push({ pos, entry: entry! })
      copy.amendable.delete(pos)
    }
    for (const pos of open) copy.amendable.add(pos)

    const json = toJson(record)
    const restartsDrafts = endedDrafts(copy.drafts, drafts).length > 0
    const deltas = deltasBetween(restartsDrafts ? [] : copy.drafts, drafts)
    const update = { key: copy.key, events, record: json === copy.record ? undefined : { head, json } }
    Object.assign(copy, { record: json, drafts, staged: undefined })
    return { ...update, restartsDrafts, deltas }
  }

  #stageLater(copy: Copy, lane: 'changed' | 'old') {
    const { id } = copy
    const queued = this.#queued[lane]
    if (queued.has(id) || this.#staging.has(id)) return
    queued.add(id)
    const isWanted = () => this.#copies.get(id) === copy && !this.#membership.signal.aborted
    void this.#lanes[lane](async () => {
      queued.delete(id)
      if (this.#membership.signal.aborted) return
      try {
        if (isWanted()) await shareJob(this.#staging, id, () => this.#stage(copy))
      } catch (error) {
        // Its rows cannot be written once it is deleted.
        if (isWanted() && !isSessionGone(error)) return this.#failed(id, error)
      }
      this.changed(id)
    })
  }

  async #stage(copy: Copy) {
    const { storage } = this.#app
    const { id, key } = copy
    const local = await readLocal(storage, id)
    if (local?.serial !== copy.serial) return
    const { session, open } = local.record
    const blobs = [...copy.blobs.values()]
    for (const { pos } of open.approvals) copy.amendable.add(pos)

    const stored = blobs.length > 0 ? await this.#writer.storedBlobs(key, [...copy.blobs.keys()]) : undefined
    for (const blob of blobs) {
      if (!stored!.has(blob.blob)) {
        const content = (await storage.blobs.has(id, blob)) ? await storage.blobs.content(id, blob) : undefined
        await this.#writer.stageBlob(key, blob, content)
      }
      copy.blobs.delete(blob.blob)
    }
    for await (const page of storage.log.pages(id, { from: copy.stored + 1, to: session.head, bytes: PAGE_BYTES })) {
      await this.#writer.stageEvents(key, copy.stored + 1, page)
      copy.stored += page.length
    }
    copy.staged = local
  }

  async #unlessUnreadable(id: string, work: () => Promise<void>) {
    await work().catch((error: unknown) => (isSessionGone(error) ? this.changed(id) : this.#failed(id, error)))
  }

  /** A session that this disk cannot give must not keep the others from being copied. Its next change tries again. */
  #failed(id: string, error: unknown) {
    const isLocal = error instanceof Refusal ? !isFleetProblem(error) : 'syscall' in (error as Error)
    if (isLocal) this.#app.log.error(error, `Session ${id} could not be copied to the fleet's database`)
    else this.#membership.fail(error)
  }
}
