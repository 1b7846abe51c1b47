// Takes the snapshots of a session: at its start, and on either side of each turn. A snapshot that fails or comes too
// late is never replaced by another one. The turn goes on, and says that it has no checkpoint.
import { EventEmitter } from 'node:events'
import type { FastifyInstance } from 'fastify'
import type { Checkpoint, CheckpointProblem } from '../../schemas/checkpoints.ts'
import type { EventOf } from '../../schemas/events.ts'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { notice } from '../../lib/notices.ts'
import { asRefusal, Refusal } from '../../lib/refusal.ts'
import type { SessionEdit, SessionHandle, SessionView } from '../session-lifecycle/index.ts'
import type { KeyValueStore } from '../transcript-storage/index.ts'
import { changedAfter, isToFile } from './folders.ts'
import { Neighbours } from './neighbours.ts'
import type { Pair, Snapshots } from './snapshots/index.ts'

/** How long each step waits for a snapshot, or for the count of lines. */
export const PATIENCE_MS = {
  creating: 3000,
  before: 5000,
  after: 15_000,
  stopping: 4000,
  counting: 5000,
  countingAfterStop: 1000,
}
/** A turn that is heard of later than this began or ended while no server listened. */
const LATE_MS = 1000
/** An agent may write a little before its keeper reads that a turn has begun. */
const EARLY_MS = 250
/** A session that was just opened gets its first screen before the thread starts and reads its folder. */
const WARM_UP_DELAY_MS = 100
const MAX_UNCERTAIN_PATHS = 200

export type LineCounter = (pair: Pair, session: Session) => Promise<Pick<Checkpoint, 'files' | 'added' | 'removed'>>

/** It is stored with the session. */
interface Stored {
  /** The running turn's first snapshot, or why it has none. */
  turn?: Pick<Checkpoint, 'before' | 'uncertain' | 'problem'>
  /** The snapshot that ended the last turn or rewind. */
  last?: string
}

/** Empty until the session's first snapshot has been taken, or has failed. */
type Start = { snapshot?: string; problem?: CheckpointProblem }

export const storedIn = ({ extensions }: SessionView) => (extensions?.checkpoints ?? {}) as Stored
export const store = (edit: SessionEdit, stored: Stored) => edit.setExtensionState('checkpoints', stored)
export const refusalOf = ({ code, message }: CheckpointProblem) => new Refusal(409, code, message)

const failure = (message: string) => new Refusal(503, 'checkpoint_failed', message)
const tooSlow = () => failure('The snapshot of the folder took too long.')

function either(...lists: Checkpoint['uncertain'][]): Checkpoint['uncertain'] {
  const paths = [...new Set(lists.flatMap((list) => (Array.isArray(list) ? list : [])))]
  if (lists.includes(true) || paths.length > MAX_UNCERTAIN_PATHS) return true
  return paths.length > 0 ? paths : undefined
}

/** A folder that has no checkpoints is no news, and the agent itself says that one is gone. */
function sayIfFailed(edit: SessionEdit, problem?: CheckpointProblem) {
  if (problem && !['no_checkpoints', 'folder_not_found'].includes(problem.code))
    edit.log(notice('checkpoint_failed', { detail: problem.message }))
}

export class Recorder {
  readonly neighbours = new Neighbours()
  countLines: LineCounter | undefined
  readonly #app: FastifyInstance
  readonly #snapshots: Snapshots
  readonly #starts: KeyValueStore<Start>
  /** By session, the snapshot that is being taken ahead of a message. */
  readonly #early = new Map<string, Promise<unknown>>()
  readonly #warmUps = new Map<string, NodeJS.Timeout>()
  readonly #stops = new EventEmitter().setMaxListeners(0)

  constructor(app: FastifyInstance, snapshots: Snapshots) {
    this.#app = app
    this.#snapshots = snapshots
    this.#starts = app.storage.keyValues('checkpoint-starts')
  }

  /** Whoever made the session may edit a file next, so this waits for its start. A first message does its own waiting. */
  async created(session: Session, { text, worktree }: NewSession) {
    await this.#starts.set(session.id, {})
    if (worktree && (await this.#app.worktrees.recordOf(session))?.arrival?.setup) return
    const begun = this.begin(session)
    if (text === undefined) await this.#wait(session, begun, PATIENCE_MS.creating).catch(() => {})
  }

  /** Takes the session's first snapshot, unless it has had one. It never rejects. */
  begin({ id, cwd }: Session) {
    return this.#takeEarly(id, async () => {
      const start = await this.#starts.get(id)
      if (!start || start.snapshot || start.problem) return
      const taken = await this.#snapshots.take(id, cwd).then(
        (snapshot) => ({ snapshot: snapshot.id }),
        (error: unknown) => ({ problem: this.#problemOf(error) }),
      )
      // After a failure, the first message tries again.
      if ('snapshot' in taken || taken.problem.code === 'no_checkpoints') await this.#setStart(id, taken)
    })
  }

  /** For a session whose folder has been given other files before its first message. */
  async restart({ id }: Session, snapshot: string) {
    await this.#early.get(id)
    await this.#starts.set(id, { snapshot })
  }

  /** Reads the folder while the user types, so that the next snapshot has only to look for changes. */
  warmUp({ id, cwd }: Pick<Session, 'id' | 'cwd'>) {
    if (this.#warmUps.has(id)) return
    const start = () => {
      this.#warmUps.delete(id)
      if (!this.#early.has(id)) void this.#takeEarly(id, () => this.#snapshots.warmUp(id, cwd))
    }
    this.#warmUps.set(id, setTimeout(start, WARM_UP_DELAY_MS).unref())
  }

  #cancelWarmUp(id: string) {
    clearTimeout(this.#warmUps.get(id))
    this.#warmUps.delete(id)
  }

  async start({ id }: Session) {
    await this.#early.get(id)
    const start = await this.#starts.get(id)
    if (start?.problem) throw refusalOf(start.problem)
    return start?.snapshot
  }

  /** Cuts short the wait for a snapshot, which Stop would be queued behind. */
  hurry(id: string) {
    this.#stops.emit(id)
  }

  async forget(id: string) {
    this.#cancelWarmUp(id)
    this.neighbours.ended(id)
    if (await this.#starts.get(id)) await this.#starts.delete(id)
  }

  async beforePrompt({ session }: SessionHandle, signal: AbortSignal) {
    const { id, cwd } = session
    this.#cancelWarmUp(id)
    const taking = Promise.resolve(this.#early.get(id)).then(() => {
      if (signal.aborted) throw tooSlow()
      return this.#snapshots.take(id, cwd)
    })
    const turn: NonNullable<Stored['turn']> = {}
    try {
      const snapshot = await this.#wait(session, taking, PATIENCE_MS.before)
      turn.before = snapshot.id
      if (!signal.aborted) this.neighbours.began(id, snapshot.folder)
    } catch (error) {
      turn.problem = this.#problemOf(error)
    }
    // A first snapshot that ends after this could hold some of the agent's work.
    if (!signal.aborted) await this.#setStart(id, { snapshot: turn.before, problem: turn.problem }).catch(() => {})
    return (edit: SessionEdit) => {
      store(edit, { turn })
      sayIfFailed(edit, turn.problem)
    }
  }

  /** Snapshots for the turns that begin and end in a change. An event with `at` is history, from somewhere else. */
  async committing(edit: SessionEdit) {
    const { id } = edit.session
    for (const event of edit.events.filter(({ at }) => at === undefined)) {
      if (event.type === 'tool_call' || event.type === 'tool_result') this.neighbours.usedTool(id)
      if (event.type === 'turn_end') await this.#ended(edit, event)
      if (event.type !== 'turn_start' || (edit.view.promptHeld && edit.view.turnSince === event.pos - 1)) continue
      const turn = await this.#orProblem(edit, this.#agentBegan(edit, edit.saidAt.get(event.pos) ?? edit.now))
      store(edit, { turn })
    }
  }

  /** Nothing holds back a turn that the agent begins by itself, so this snapshot may already have some of its work. */
  async #agentBegan({ session, view }: SessionEdit, beganAt: number) {
    const { last: lastId } = storedIn(view)
    const taking = this.#snapshots.take(session.id, session.cwd)
    const { id, folder } = await this.#wait(session, taking, PATIENCE_MS.before)
    const last = lastId === undefined ? undefined : await this.#snapshots.find(lastId)
    if (!last) throw failure('The agent began it before a snapshot could be taken.')
    if (last.at > beganAt + LATE_MS)
      throw failure('It began before the last turn had its snapshot, and counts with that turn.')
    this.neighbours.began(session.id, folder)
    const changes = await this.#snapshots.compare(last.id, id)
    const since = new Set(await changedAfter(folder, changes, beganAt - EARLY_MS))
    if (since.size === 0) return { before: id }
    return { before: last.id, uncertain: either(changes.map(({ path }) => path).filter((path) => !since.has(path))) }
  }

  async #ended(edit: SessionEdit, event: EventOf<'turn_end'>) {
    const { id } = edit.session
    const { turn } = storedIn(edit.view)
    if (turn?.before) event.checkpoint = await this.#orProblem(edit, this.#after(edit, event, turn.before))
    else if (turn) event.checkpoint = turn
    else if ((await this.#app.lifecycle.view(id)).promptHeld) event.checkpoint = { files: 0 }
    this.neighbours.ended(id)
    if (turn) store(edit, { last: event.checkpoint?.after })
  }

  async #after({ session, view, now, saidAt }: SessionEdit, event: EventOf<'turn_end'>, before: string) {
    const take = async () => {
      const { id, folder } = await this.#snapshots.take(session.id, session.cwd)
      const changes = await this.#snapshots.compare(before, id)
      const endedAt = saidAt.get(event.pos) ?? now
      const late = now - endedAt > LATE_MS ? await changedAfter(folder, changes, endedAt) : []
      return { after: id, changes, late }
    }
    const stopped = event.reason === 'interrupted' && now - (saidAt.get(event.pos) ?? now) <= LATE_MS
    const { after, changes, late } = await this.#wait(session, take(), PATIENCE_MS[stopped ? 'stopping' : 'after'])
    const shared = this.neighbours.ended(
      session.id,
      changes.map(({ path }) => path),
    )
    const counting = changes.length > 0 ? this.countLines?.({ before, after }, session) : undefined
    const patience = PATIENCE_MS[stopped ? 'countingAfterStop' : 'counting']
    const counted = counting && (await this.#wait(session, counting, patience).catch(() => undefined))
    const files = changes.filter(isToFile).length
    return { files, ...counted, before, after, uncertain: either(storedIn(view).turn?.uncertain, late, shared) }
  }

  #orProblem(edit: SessionEdit, work: Promise<Checkpoint>): Promise<Checkpoint> {
    return work.catch((error: unknown) => {
      const problem = this.#problemOf(error)
      sayIfFailed(edit, problem)
      return { problem }
    })
  }

  #problemOf(error: unknown): CheckpointProblem {
    const { code, message } = asRefusal(error, this.#app.log)
    return { code, message }
  }

  /** Only the first outcome counts. */
  async #setStart(id: string, outcome: Start) {
    const isOpen = (start?: Start) => start && !start.snapshot && !start.problem
    if (isOpen(await this.#starts.get(id))) await this.#starts.update(id, (start) => (isOpen(start) ? outcome : start))
  }

  #takeEarly(id: string, take: () => Promise<unknown>): Promise<void> {
    const done = () => {
      if (this.#early.get(id) === job) this.#early.delete(id)
    }
    const job: Promise<void> = Promise.resolve(this.#early.get(id)).then(take).then(done, done)
    this.#early.set(id, job)
    return job
  }

  /** Rejects after `ms`, or soon after a Stop. */
  #wait<Result>({ id }: Session, work: Promise<Result>, ms: number) {
    const timers: NodeJS.Timeout[] = []
    let hurry = () => {}
    return new Promise<Result>((resolve, reject) => {
      const giveUpAfter = (delay: number) => void timers.push(setTimeout(() => reject(tooSlow()), delay).unref())
      giveUpAfter(ms)
      this.#stops.once(id, (hurry = () => giveUpAfter(PATIENCE_MS.stopping)))
      work.then(resolve, reject)
    }).finally(() => {
      timers.forEach(clearTimeout)
      this.#stops.off(id, hurry)
    })
  }
}
