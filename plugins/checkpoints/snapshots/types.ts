import type { RawPath } from '../../../lib/node/raw-path.ts'

/** Why a snapshot does not hold something. `special` is a pipe, socket or device; `repository` is a nested `.git`. */
export type Reason = 'too_large' | 'ignored' | 'dependencies' | 'repository' | 'special' | 'unreadable' | 'own_file'

/** Paths are from the snapshot's folder, with `/` between names. */
export interface LeftOut {
  path: RawPath
  reason: Reason
}

export interface Snapshot {
  id: string
  owner: string
  /** With links resolved. */
  folder: string
  at: number
  /** The commit that was checked out, if any. */
  head?: string
}

export interface TakenSnapshot extends Snapshot {
  /** A folder stands for all that is in it. */
  leftOut: LeftOut[]
}

/** The snapshots on either side of a turn, or of a rewind. */
export interface Pair {
  before: string
  after: string
  /** Someone else may have made these changes, or all of them, so reversing one is a conflict. */
  uncertain?: boolean | RawPath[]
}

/** What is at a path. `mode` is all twelve permission bits. Equal content has an equal `hash`. */
export type Version =
  | { kind: 'file' | 'link' | 'folder'; mode: number; size: number; hash: string }
  | { kind: 'left_out'; reason: Reason; size: number; modifiedAt?: number }

/** A missing side means that nothing was there. With a `left_out` side, the content may or may not have changed. */
export interface Change {
  path: RawPath
  before?: Version
  after?: Version
}

export interface RewindPlan {
  /** From the folder as it is, to what the rewind makes of it. A conflict holds someone else's edit. */
  files: (Change & { conflict?: true })[]
  /** What the turns may have changed, but stays, because a snapshot does not hold it. */
  skipped: LeftOut[]
  /** The commits of the first snapshot and of now, if they differ. */
  headMoved?: { from?: string; to?: string }
}

export interface RewindOptions {
  force?: boolean
  /** Comes back in the outcome, so that the caller knows after a crash which request this was. */
  note?: string
}

export interface RewindOutcome extends Pair, Partial<Pick<RewindPlan, 'skipped' | 'headMoved'>> {
  owner: string
  note?: string
  state: 'finished' | 'rolled_back'
  /** Paths that a finished rewind did not restore: they were edited meanwhile, or could not be written. */
  unrestored: RawPath[]
}

export interface SnapshotOptions {
  /** The server's data folder. */
  data: string
  /** For git, and to know the home folder. */
  env: NodeJS.ProcessEnv
  limits?: Partial<Limits>
}

export const LIMITS = {
  /** A larger file is left out. */
  fileBytes: 8 * 2 ** 20,
  /** An ignored file, or an ignored folder as a whole, is left out past these. */
  ignoredBytes: 2 ** 20,
  ignoredFiles: 200,
  /** A folder is refused past these. Its folders count as files. */
  files: 200_000,
  bytes: 2 ** 30,
  filesOutsideGit: 20_000,
  bytesOutsideGit: 256 * 2 ** 20,
  /** A snapshot lets other calls run after reading about this many small files. */
  filesPerStep: 3000,
  /** Past this, the oldest snapshots go. */
  storeBytes: 5 * 2 ** 30,
  /** Snapshots leave this much of the disk to transcripts, or a tenth of a small one. */
  freeBytes: 256 * 2 ** 20,
}
export type Limits = typeof LIMITS
