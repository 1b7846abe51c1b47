import type { Fleet } from '../fleet.ts'
import { ABANDONED } from './tables.ts'

/** Removes the commands and files that wait for a session, or for a member. */
export async function discardWaiting(fleet: Fleet, column: 'session' | 'owner', id: string) {
  await fleet.query(
    `WITH files AS (DELETE FROM uploads WHERE ${column} = $1), gone AS (DELETE FROM commands WHERE ${column} = $1)
     SELECT pg_notify('waiting', '')`,
    [id],
  )
}

/** Removes what members that died have left. An ack is kept for a day, to answer a retry while its owner is away. */
export async function sweep(fleet: Fleet) {
  await fleet.query(`
    WITH bodies AS (DELETE FROM packets WHERE written < now() - interval '30 seconds'),
    files AS (DELETE FROM uploads WHERE id IN (
      SELECT id FROM uploads GROUP BY id HAVING count(blob) = 0 AND max(written) < now() - interval '1 hour')),
    unheard AS (DELETE FROM commands WHERE command IS NOT NULL AND ${ABANDONED})
    DELETE FROM commands WHERE command IS NULL AND written < now() - interval '1 day'`)
}
