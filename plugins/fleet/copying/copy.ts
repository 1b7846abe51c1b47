import type { BlobInfo } from '../../../schemas/http.ts'
import type { Draft } from '../../../lib/drafts.ts'
import type { OpenItems } from '../../../lib/pins.ts'
import { unlessDeleted } from '../../../lib/refusal.ts'
import type { Storage } from '../../transcript-storage/index.ts'
import type { CopiedRecord } from '../record.ts'

/** What PostgreSQL has of one of this machine's sessions. */
export interface Copy {
  id: string
  key: string
  serial: number
  /** Readers see the log up to this record's head. */
  record?: string
  /** The events up to here are stored, which may be further than readers see. */
  stored: number
  /** Stored events that may have been amended since: the approvals that were open when they were read. */
  amendable: Set<number>
  /** Blobs that may not be stored yet, by id. */
  blobs: Map<string, BlobInfo>
  drafts: Draft[]
  /** A state whose events and blobs are all stored, and whose record is not. */
  staged?: LocalState
}

/** A session as of its newest commit. */
export interface LocalState {
  serial: number
  record: CopiedRecord
}

const positions = (items: { pos: number }[]) => items.map(({ pos }) => ({ pos }))

/** Nothing if the session has been deleted. */
export const readLocal = ({ sessions, log }: Storage, id: string): Promise<LocalState | undefined> =>
  Promise.all([sessions.get<OpenItems>(id), sessions.mark(id)])
    .then(async ([{ session, work, pins }, { serial, bytes }]) => {
      const approvals = positions(work.approvals)
      const queue = pins.filter((pos) => pos > 1 && !approvals.some((open) => open.pos === pos)).map((pos) => ({ pos }))
      const last = session.head > 0 ? await log.event(id, session.head) : undefined
      return { serial, record: { session, open: { approvals, queue }, bytes, lastTs: last?.ts ?? 0 } }
    })
    .catch(unlessDeleted)

/** `row.record` is left out for a copy that has nothing yet. */
export function newCopy(row: Pick<Copy, 'id' | 'key' | 'serial' | 'record'>): Copy {
  const record: CopiedRecord | undefined = row.record && JSON.parse(row.record)
  const amendable = new Set(record?.open.approvals.map(({ pos }) => pos))
  return { ...row, stored: record?.session.head ?? 0, amendable, blobs: new Map(), drafts: [] }
}
