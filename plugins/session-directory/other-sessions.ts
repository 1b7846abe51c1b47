import type { Refusal } from '../../lib/refusal.ts'
import type { SessionHandle, Snapshot } from '../session-lifecycle/index.ts'
import type { StorageReader } from '../transcript-storage/index.ts'

export type FeedWatcher = Parameters<SessionHandle['watch']>[0] & {
  /** The feed has ended, but the session has not. Its clients must attach again. */
  replaced?(): void
}

/** A session to replay and follow, on whichever machine it runs. */
export interface SessionFeed {
  readonly state: Snapshot
  watch(watcher: FeedWatcher): () => void
}

/** The sessions of other machines. None has the id or the serial of one of this machine's. */
export interface OtherSessions extends StorageReader {
  /** Why they cannot be read just now. Those that were known before are still listed. */
  readonly problem: Refusal | undefined
  /** Resolves soon after the server's start, when they are known or there is a `problem`. */
  readonly ready: Promise<unknown>
  has(id: string): boolean
  /** Resolves if the session can be read, after a look for new ones. Rejects with `problem` if there is no telling. */
  find(id: string): Promise<void>
  open(id: string): Promise<SessionFeed>
}
