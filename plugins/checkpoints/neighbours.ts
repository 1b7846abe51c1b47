// A snapshot cannot tell who changed a file. So where turns of two sessions run in one folder at once, each one's
// checkpoint is marked as uncertain about what the other may have changed.
import type { RawPath } from '../../lib/node/raw-path.ts'
import { overlap, rawPathIn } from './folders.ts'

interface RunningTurn {
  folder: string
  /** The other running turns whose folders overlap this one's. */
  beside: Set<RunningTurn>
  /** Whole paths that other turns changed, which ended meanwhile. */
  othersChanges: Set<RawPath>
  /** Other turns, still running, that have used a tool meanwhile. */
  others: Set<RunningTurn>
}

export class Neighbours {
  readonly #turns = new Map<string, RunningTurn>()

  began(session: string, folder: string) {
    this.ended(session)
    const beside = new Set([...this.#turns.values()].filter((other) => overlap(other.folder, folder)))
    const turn: RunningTurn = { folder, beside, othersChanges: new Set(), others: new Set() }
    for (const other of beside) other.beside.add(turn)
    this.#turns.set(session, turn)
  }

  usedTool(session: string) {
    const turn = this.#turns.get(session)
    if (turn) for (const other of turn.beside) other.others.add(turn)
  }

  /** Gives those of a turn's changes that may be another's. With no `paths`, what it changed is not known. */
  ended(session: string, paths?: RawPath[]): RawPath[] {
    const turn = this.#turns.get(session)
    this.#turns.delete(session)
    if (!turn) return []
    for (const other of turn.beside) other.beside.delete(turn)
    if (!paths) return []
    for (const other of turn.beside) {
      other.others.delete(turn)
      for (const path of paths) other.othersChanges.add(rawPathIn(turn.folder, path))
    }
    return paths.filter((path) => turn.others.size > 0 || turn.othersChanges.has(rawPathIn(turn.folder, path)))
  }
}
