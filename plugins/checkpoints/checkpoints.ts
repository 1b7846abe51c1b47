import type { FastifyInstance } from 'fastify'
import type { Checkpoint } from '../../schemas/checkpoints.ts'
import type { Session } from '../../schemas/session.ts'
import { shownPath } from '../../lib/node/raw-path.ts'
import { Refusal } from '../../lib/refusal.ts'
import { abandonedRanges, isAbandoned } from '../../lib/visibility.ts'
import { checkpointsFrom, startOfTurn } from './history.ts'
import { refusalOf, storedIn, type LineCounter, type Recorder } from './recorder.ts'
import type { Pair, Snapshots } from './snapshots/index.ts'

const noTurn = () => new Refusal(404, 'turn_not_found', 'There is no such turn.')

function missing(checkpoint?: Checkpoint) {
  if (checkpoint?.problem) return refusalOf(checkpoint.problem)
  const why = checkpoint ? 'was stopped before the agent got it' : 'ran elsewhere, or before there were checkpoints'
  return new Refusal(409, 'no_checkpoints', `The turn has no checkpoint: it ${why}.`)
}

/** Throws why a turn has no snapshots. */
export function pairOf(checkpoint?: Checkpoint): Pair {
  const { before, after, uncertain } = checkpoint ?? {}
  if (before && after) return { before, after, uncertain }
  throw missing(checkpoint)
}

/** What other plugins may ask about a session's checkpoints. Where there is none, a Refusal says why. */
export class Checkpoints {
  readonly snapshots: Omit<Snapshots, 'rewind' | 'recover' | 'acknowledge' | 'free' | 'close'>
  readonly #snapshots: Snapshots
  readonly #app: FastifyInstance
  readonly #recorder: Recorder

  constructor(app: FastifyInstance, snapshots: Snapshots, recorder: Recorder) {
    this.snapshots = this.#snapshots = snapshots
    this.#app = app
    this.#recorder = recorder
  }

  /** Sets what counts a turn's changed files and lines. The turn's end waits for it. */
  countWith(counter: LineCounter) {
    this.#recorder.countLines = counter
  }

  /** Says that a new session's worktree is ready, so that the folder as it is now is its start. It never rejects. */
  begin(session: Session) {
    return this.#recorder.begin(session)
  }

  /** The snapshot of a session's start. Undefined if it began elsewhere, or before there were checkpoints. */
  start(session: Session) {
    return this.#recorder.start(session)
  }

  /** The snapshots of the turn or the rewind at `pos`, or of the newest turn that stands. A running one has no `after`. */
  async turn({ id }: Session, pos?: number): Promise<{ before: string; after?: string }> {
    const { log } = this.#app.storage
    const view = await this.#app.lifecycle.view(id)
    const { session, turnSince } = view
    pos ??= turnSince !== undefined && !view.promptHeld ? turnSince : await this.#lastTurnEnd(session)
    if (pos > session.head) throw noTurn()
    const event = await log.event(id, pos)
    if (event?.type === 'rewound' && !event.checkpoint) throw noTurn()
    if (event?.type !== 'rewound' && (await startOfTurn(log, id, pos)) === undefined) throw noTurn()
    for await (const checkpoint of checkpointsFrom(log, session, pos)) return pairOf(checkpoint)
    const { turn } = storedIn(view)
    if (turn?.before) return { before: turn.before }
    throw view.promptHeld ? new Refusal(404, 'turn_not_found', 'This turn has not begun yet.') : missing(turn)
  }

  /**
   * Gives a fresh worktree the files that `source` had just before `pos`, or has now. That is then the target's start.
   * Returns the paths that the snapshot does not hold.
   */
  async writeFilesAt(source: Session, pos: number | undefined, target: Session) {
    const snapshots = this.#snapshots
    const before = pos === undefined ? undefined : await this.#snapshotBefore(source.id, pos)
    const id = before ?? (await snapshots.take(target.id, source.cwd)).id
    const outcome = await snapshots.checkOut(target.id, id, target.cwd)
    await snapshots.acknowledge(outcome)
    const { length } = outcome.unrestored
    if (length > 0) throw new Refusal(500, 'checkpoint_failed', `${length} of the files could not be written.`)
    await this.#recorder.restart(target, outcome.after)
    return (outcome.skipped ?? []).map(({ path }) => shownPath(path))
  }

  /** Undefined if no turn has run since. */
  async #snapshotBefore(id: string, pos: number) {
    const view = await this.#app.lifecycle.view(id)
    for await (const checkpoint of checkpointsFrom(this.#app.storage.log, view.session, pos)) {
      if (checkpoint?.files !== 0 || checkpoint.before) return pairOf(checkpoint).before
    }
    const { turn } = storedIn(view)
    if (turn?.problem) throw missing(turn)
    return turn?.before
  }

  async #lastTurnEnd({ id, head, rewinds = [] }: Session) {
    const abandoned = abandonedRanges(rewinds)
    for await (const { type, pos } of this.#app.storage.log.events(id, { from: head, to: 1, backwards: true })) {
      if (type === 'turn_end' && !isAbandoned(abandoned, pos)) return pos
    }
    throw noTurn()
  }
}
