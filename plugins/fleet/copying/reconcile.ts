// After a join, either side may be older than the other thinks: the database or this data folder may have been restored.
import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { setImmediate as nextTick } from 'node:timers/promises'
import { unlessDeleted } from '../../../lib/refusal.ts'
import { toJson } from '../../../lib/text.ts'
import { deletionsIn } from '../deletions.ts'
import type { Membership } from '../fleet.ts'
import { CHANNEL, PURGE, type CopiedRecord } from '../record.ts'
import { toBeMade } from '../writing/tables.ts'
import { newCopy, readLocal, type Copy, type LocalState } from './copy.ts'

const PAGE_ROWS = 200

type Row = Pick<Copy, 'id' | 'key' | 'serial'> & { head: number; record: string | null; planned: boolean }

async function* rowsOf({ query, id: member }: Membership) {
  const sql = `SELECT id, key, serial, head, record, ${toBeMade('sessions.id')} AS planned
    FROM sessions WHERE member = $1 AND id > $2 ORDER BY id LIMIT ${PAGE_ROWS}`
  for (let after: string | undefined = ''; after !== undefined; await nextTick()) {
    const rows: Row[] = await query<Row>(sql, [member, after])
    yield* rows
    after = rows.at(-1)?.id
  }
}

/** Deletes the sessions that were deleted through another member while this one was away. */
async function deleteOwed({ lifecycle, storage }: FastifyInstance, { query, id: member }: Membership) {
  for (const { id } of await query<{ id: string }>('SELECT id FROM deletions WHERE member = $1 AND owed', [member])) {
    // It may be a planned one that is being made just now. Its maker looks here afterwards.
    await deletionsIn(storage).add(0, id)
    await lifecycle.delete(id, { wait: false }).catch(unlessDeleted)
    await query('UPDATE deletions SET owed = false WHERE member = $1 AND id = $2', [member, id])
  }
}

/** Whether the local log goes on from the copy. */
async function continues({ storage }: FastifyInstance, row: Row, local: LocalState) {
  if (!row.record) return true
  const { session, lastTs }: CopiedRecord = JSON.parse(row.record)
  if (session.head > local.record.session.head) return false
  return session.head === 0 || (await storage.log.event(row.id, session.head).catch(unlessDeleted))?.ts === lastTs
}

/** Hands copies to a member that is no server, where they can be read until the user deletes them or forgets it. */
async function setAside(app: FastifyInstance, { query, run }: Membership, copies: { key: string; id: string }[]) {
  const name = `${app.machine} (before restore)`
  await query(
    `WITH keeper AS (
       INSERT INTO members (id, name, place, run, version, stopped, retired)
       SELECT $2, $3, '', $2, 1, true, true FROM members WHERE run = $1
       ON CONFLICT (name) DO UPDATE SET version = members.version + 1 RETURNING id, version),
     moved AS (UPDATE sessions SET member = keeper.id, version = keeper.version, id = c.id
               FROM keeper, unnest($4::uuid[], $5::text[]) c (key, id) WHERE sessions.key = c.key)
     SELECT pg_notify('members', ''), pg_notify('${CHANNEL}', '')`,
    [run, randomUUID(), name, copies.map(({ key }) => key), copies.map(({ id }) => id)],
  )
  app.log.warn(
    { code: 'fleet_restored', sessions: copies.map(({ id }) => id) },
    `This data folder is older than the fleet's copy of it. What it lacks can still be read, in sessions of the machine "${name}".`,
  )
}

/** A session that was set aside and is here again, from a newer backup, gets its id back. */
async function takeBackIds({ storage }: FastifyInstance, { query }: Membership) {
  const aside = await query<{ id: string }>('SELECT s.id FROM members m JOIN sessions s ON member = m.id WHERE retired')
  for (const { id } of aside) {
    if (!id || !(await storage.sessions.mark(id).catch(unlessDeleted))) continue
    await query(
      `WITH keeper AS (UPDATE members SET version = version + 1
                       WHERE retired AND id = (SELECT member FROM sessions WHERE id = $1) RETURNING version)
       UPDATE sessions SET id = $2, version = keeper.version FROM keeper WHERE id = $1`,
      [id, randomUUID()],
    )
  }
}

/**
 * Compares this member's copies with its sessions. It resolves with the copies to go on with, and the ids of those that
 * need no writing. A copy that has what the local log lacks is never written over.
 */
export async function reconcile(app: FastifyInstance, membership: Membership) {
  const { query, id: member } = membership
  const deletions = deletionsIn(app.storage)
  await deleteOwed(app, membership)
  await takeBackIds(app, membership)
  await query(PURGE)
  // What no reader has seen may be of another history.
  await query(
    `WITH unseen AS (DELETE FROM events USING sessions WHERE member = $1 AND session = key AND pos > head)
     DELETE FROM deltas USING sessions WHERE member = $1 AND session = key`,
    [member],
  )

  const copies = new Map<string, Copy>()
  const current = new Set<string>()
  const aside: { key: string; id: string }[] = []
  for await (const row of rowsOf(membership)) {
    const { id, key } = row
    const isDeleted = await deletions.has(row.serial, id)
    const local = isDeleted ? undefined : await readLocal(app.storage, id)
    if (!local && row.planned && !(await deletions.hasAny(id))) continue
    if (local ? await continues(app, row, local) : row.head === 0 || (await deletions.has(row.serial, id))) {
      // The copier removes a copy whose serial is not its session's.
      copies.set(id, newCopy({ id, key, serial: local?.serial ?? 0, record: row.record ?? undefined }))
      if (local && toJson(local.record) === row.record) current.add(id)
      if (local && local.serial !== row.serial)
        await query('UPDATE sessions SET serial = $2 WHERE key = $1', [key, local.serial])
    } else aside.push({ key, id: local ? randomUUID() : id })
  }
  if (aside.length > 0) await setAside(app, membership, aside)
  return { copies, current }
}
