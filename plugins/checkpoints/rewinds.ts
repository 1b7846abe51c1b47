// The `rewind` command and its preview. Files cannot be restored in the commit that logs the rewind, so the engine
// keeps the outcome, with the command, until it is acknowledged. Whatever comes in between, it is logged once.
import type { FastifyInstance } from 'fastify'
import type { CheckpointProblem, RewindPreview } from '../../schemas/checkpoints.ts'
import type { CommandOf } from '../../schemas/commands.ts'
import type { NewEvent } from '../../schemas/events.ts'
import type { Session } from '../../schemas/session.ts'
import { notice } from '../../lib/notices.ts'
import { realFolder } from '../../lib/node/folders.ts'
import { shownPath } from '../../lib/node/raw-path.ts'
import { Refusal, unlessDeleted } from '../../lib/refusal.ts'
import { isPrompt } from '../../lib/turns.ts'
import type { SessionEdit } from '../session-lifecycle/index.ts'
import { pairOf } from './checkpoints.ts'
import { isToFile, overlap } from './folders.ts'
import { checkpointsFrom, startOfTurn } from './history.ts'
import { store } from './recorder.ts'
import type { LeftOut, Pair, RewindOutcome, Snapshots } from './snapshots/index.ts'

const MAX_NAMED = 100

type Rewind = NewEvent<'rewound'>

/** What the engine keeps with an outcome: the command, and what the event will say of it. */
interface Note {
  commandId: string
  rewind: Rewind
}

const shownSkipped = (skipped: LeftOut[]) => skipped.map(({ path, reason }) => ({ path: shownPath(path), reason }))
const firstOf = <Item>(items: Item[]) => (items.length > 0 ? items.slice(0, MAX_NAMED) : undefined)

export class Rewinds {
  readonly #app: FastifyInstance
  readonly #snapshots: Snapshots
  /** The sessions that may have an outcome which is not logged. */
  readonly #unfinished = new Set<string>()

  constructor(app: FastifyInstance, snapshots: Snapshots) {
    this.#app = app
    this.#snapshots = snapshots
  }

  async preview(session: Session, pos: number): Promise<RewindPreview> {
    const to = await this.#target(session, pos)
    const { pairs, ...gaps } = await this.#pairsFrom(session, to)
    if (pairs.length === 0) return { to, files: [], skipped: [], ...gaps }
    const plan = await this.#snapshots.plan(pairs)
    const files = plan.files
      .filter((change) => isToFile(change) || change.conflict)
      .map(({ path, before, after, conflict }) => {
        const action = before && after ? ('restore' as const) : after ? ('recreate' as const) : ('delete' as const)
        return { path: shownPath(path), action, conflict }
      })
    return { to, files, skipped: shownSkipped(plan.skipped), headMoved: plan.headMoved, ...gaps }
  }

  async run(edit: SessionEdit, command: CommandOf<'rewind'>, by: string) {
    const { session } = edit
    const { id: commandId, files = true, conversation = true, force, seen } = command
    const to = await this.#target(session, command.to)
    if (seen !== undefined) await this.#checkSeen(session, seen)
    const request: Rewind = { type: 'rewound', to, files, conversation, by }
    if (!files) return this.#log(edit, request)

    const { pairs, uncovered, problem } = await this.#pairsFrom(session, to)
    // Where there never were checkpoints, as in an import, the conversation goes back alone, and the event says so.
    if (problem && !force && !(conversation && problem.code === 'no_checkpoints')) {
      const code = problem.code === 'checkpoint_gone' ? problem.code : 'no_checkpoints'
      const advice = 'Rewind only the conversation, or force it to restore what can be.'
      throw new Refusal(409, code, `Not all of these changes can be undone. ${problem.message} ${advice}`)
    }
    if (pairs.length === 0) return this.#log(edit, { ...request, files: !uncovered, uncovered })

    await this.#checkAlone(session)
    this.#unfinished.add(session.id)
    // It is queued behind this change, and so learns whether that was committed.
    void this.#finishQuietly(session.id)
    const note = JSON.stringify({ commandId, rewind: { ...request, uncovered } } satisfies Note)
    await this.#logOutcome(edit, await this.#snapshots.rewind(session.id, pairs, { force, note }))
  }

  /** At the start: finishes what the last server left. */
  async recover() {
    for (const { owner } of await this.#snapshots.recover()) this.#unfinished.add(owner)
    for (const id of this.#unfinished) await this.#finishQuietly(id)
  }

  /** Logs a rewind that has changed files, if the log lacks it, and lets the engine forget it. */
  async finish(id: string) {
    if (!this.#unfinished.has(id)) return
    const live = await this.#app.lifecycle.open(id)
    const outcomes = await live.change(async (edit) => {
      const own = (await this.#snapshots.recover()).filter(({ owner }) => owner === id)
      for (const outcome of own.filter(({ state, note }) => state === 'finished' && note)) {
        const { commandId } = JSON.parse(outcome.note!) as Note
        if (await this.#app.storage.log.receipt(id, commandId)) continue
        edit.receipt = { type: 'ack', id: commandId, eventPos: edit.session.head + 1 }
        await this.#logOutcome(edit, outcome)
      }
      return own
    })
    // Before anything is awaited, since the session's next change may be another rewind.
    this.#unfinished.delete(id)
    for (const outcome of outcomes) await this.#snapshots.acknowledge(outcome)
  }

  #finishQuietly = (id: string) =>
    this.finish(id)
      .catch(unlessDeleted)
      .catch((error: unknown) => this.#app.log.error(error, 'A rewind could not be logged yet'))

  /** A checkpoint is of a whole turn, so a position inside one stands for its start. */
  async #target({ id, head }: Session, pos: number) {
    if (pos > head) throw new Refusal(400, 'unknown_position', `This session's last event is at ${head}.`)
    return (await startOfTurn(this.#app.storage.log, id, pos)) ?? pos
  }

  async #checkSeen({ id, head }: Session, seen: number) {
    for await (const event of this.#app.storage.log.events(id, { from: head, to: seen + 1, backwards: true })) {
      if (isPrompt(event) || event.type === 'turn_start' || event.type === 'rewound')
        throw new Refusal(409, 'rewind_stale', 'The conversation has gone on since. Look at it, and try again.')
    }
  }

  /** A turn that begins after this check waits for its snapshot, and so for the rewind. */
  async #checkAlone({ id, cwd }: Session) {
    const own = await realFolder(cwd)
    for (const { session, extensions } of this.#app.lifecycle.inUse()) {
      const works = session.running || session.continuing || (session.openInTerminal && extensions?.imports)
      if (session.id === id || !works || !overlap(own, await realFolder(session.cwd))) continue
      const message = `The session “${session.title}” is at work in this folder. Stop it, or wait for its turn to end.`
      throw new Refusal(409, 'folder_busy', message)
    }
  }

  /** The pairs to reverse, oldest first, and the turns that have none. */
  async #pairsFrom(session: Session, to: number) {
    const pairs: Pair[] = []
    const problems: CheckpointProblem[] = []
    const folder = await realFolder(session.cwd)
    for await (const checkpoint of checkpointsFrom(this.#app.storage.log, session, to)) {
      if (checkpoint?.files === 0 && !checkpoint.before) continue
      try {
        const pair = pairOf(checkpoint)
        const [before, after] = await Promise.all([pair.before, pair.after].map((id) => this.#snapshots.find(id)))
        if (!before || !after) throw new Refusal(410, 'checkpoint_gone', 'A checkpoint has been removed.')
        // A fork has its original's turns, whose folder it must not touch.
        if (before.folder !== folder) throw new Refusal(409, 'no_checkpoints', 'A turn ran in another folder.')
        pairs.push(pair)
      } catch (error) {
        if (!(error instanceof Refusal) || error.statusCode >= 500) throw error
        problems.push({ code: error.code, message: error.message })
      }
    }
    return {
      pairs,
      uncovered: problems.length || undefined,
      problem: problems.find(({ code }) => code !== 'no_checkpoints') ?? problems[0],
    }
  }

  async #logOutcome(edit: SessionEdit, { before, after, note, skipped = [], headMoved, ...outcome }: RewindOutcome) {
    const unrestored = new Set(outcome.unrestored)
    const changes = await this.#snapshots.compare(before, after)
    const paths = changes.flatMap((change) =>
      isToFile(change) && !unrestored.has(change.path) ? shownPath(change.path) : [],
    )
    const details = {
      checkpoint: { files: paths.length, before, after },
      paths: firstOf(paths),
      unrestored: firstOf([...unrestored].map(shownPath)),
      skipped: firstOf(shownSkipped(skipped)),
      headMoved,
    }
    // The files have changed, so this is stored even on a full disk.
    edit.urgent = true
    store(edit, { last: after })
    await this.#log(
      edit,
      { ...(JSON.parse(note!) as Note).rewind, ...details },
      paths,
      unrestored.size + skipped.length,
    )
  }

  async #log(edit: SessionEdit, rewind: Rewind, paths: string[] = [], left = 0) {
    await this.#app.lifecycle.logRewind(edit, rewind, paths)
    const { conversation, uncovered } = rewind
    const files = rewind.files ? paths.length : undefined
    edit.log(
      notice('rewound', {
        conversation,
        files,
        left: left || undefined,
        uncovered,
        headMoved: rewind.headMoved && true,
      }),
    )
  }
}
