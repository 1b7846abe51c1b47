// What an owner and its readers agree on, beside the tables.
import type { Session } from '../../schemas/session.ts'
import type { OpenItems } from '../../lib/pins.ts'

/** `sessions.record`. Of the owner's open work it has only positions. */
export interface CopiedRecord {
  session: Session
  open: OpenItems
  /** The size of its log and blobs. */
  bytes: number
  /** The time of the event at its head. Two histories of one session differ in this. */
  lastTs: number
}

/**
 * An owner notifies this after each write. The payload has the keys of the sessions that it wrote, after `RECORDS` if
 * more than drafts have changed. An empty one stands for anything.
 */
export const CHANNEL = 'sessions'
export const RECORDS = 'records'
/** A payload holds under 8,000 bytes. */
const MAX_KEYS = 200

export const payloadOf = (keys: string[], records: boolean) =>
  keys.length > MAX_KEYS ? '' : [records ? RECORDS : '', ...keys].join(' ')

/**
 * Deletes the sessions `$2` of a member, or with null all of them, for every reader at once. It follows a query `owner`
 * that gives the member's id and new version. `PURGE` then removes their rows, which takes long and holds no lock on
 * the member.
 */
export const removal = (owed: boolean) => `
  chosen AS (SELECT key, s.id, member, owner.version FROM owner JOIN sessions s ON member = owner.id
             WHERE s.id IS NOT NULL AND ($2::text[] IS NULL OR s.id = ANY($2))),
  hidden AS (UPDATE sessions SET id = NULL, record = NULL WHERE key IN (SELECT key FROM chosen)),
  noted AS (INSERT INTO deletions SELECT member, id, version, ${owed} FROM chosen
            ON CONFLICT (member, id) DO UPDATE SET version = excluded.version, owed = excluded.owed)
  SELECT version, pg_notify('${CHANNEL}', '') FROM owner`

export const PURGE = 'DELETE FROM sessions WHERE id IS NULL'
