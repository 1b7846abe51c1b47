import { hostname } from 'node:os'
import type { Session } from '../../../schemas/session.ts'
import { Refusal, sessionNotFound } from '../../../lib/refusal.ts'
import { inInbox } from '../../../lib/session-state.ts'
import { toJson } from '../../../lib/text.ts'
import { FIRST_CURSOR, PAGE_SIZE } from '../list-order.ts'
import type { LogMark, SessionLookups, SessionReader, SessionRecord } from '../storage.ts'
import type { Database } from './database.ts'

const INDEXED = 'archived, waiting, updated_at, active, inbox'
const MARKS = `SELECT id, n AS serial, session ->> 'head' AS head, bytes FROM sessions`

/** What a data folder calls its machine, if it has no name for it yet. */
export const hostName = () => hostname().replace(/\.local$/, '')

/** The sessions' own rows. They are written only as part of a commit to the log. */
export const sessionRows = (db: Database): SessionReader & SessionLookups => ({
  async get(id) {
    const sql = 'SELECT session, pins, work, active FROM sessions WHERE id = ?'
    const row = db.get<{ session: string; pins: string; work: string; active: number }>(sql, id)
    // The driver would match an id up to its first NUL.
    if (!row || id.includes('\0')) throw sessionNotFound()
    const [session, pins, work] = [row.session, row.pins, row.work].map((json) => JSON.parse(json))
    return { session, pins, work, active: !!row.active }
  },

  async list(query) {
    const {
      limit = PAGE_SIZE,
      cursor = FIRST_CURSOR,
      archived = false,
      status,
      folders,
      updatedBefore,
      idPrefix,
    } = query
    const rows = db.all<{ session: string; cursor: string }>(
      `SELECT session, waiting || '-' || updated_at || '-' || n AS cursor FROM sessions
       WHERE ${query.inbox ? 'inbox' : 'archived = ?1'} AND (waiting, updated_at, n) < (?2, ?3, ?4)
         AND (?5 IS NULL OR updated_at < ?5)
         AND (?6 IS NULL OR session ->> 'status' = ?6)
         AND (?7 IS NULL OR session ->> 'cwd' IN (SELECT value FROM json_each(?7))
              OR session ->> 'repository' IN (SELECT value FROM json_each(?7)))
         AND (?9 IS NULL OR n IN (SELECT n FROM sessions WHERE id BETWEEN ?9 AND ?9 || '~'))
       ORDER BY waiting DESC, updated_at DESC, n DESC LIMIT ?8`,
      Number(archived),
      ...cursor.split('-').map(Number),
      updatedBefore ?? null,
      status ?? null,
      folders ? JSON.stringify(folders) : null,
      limit + 1,
      idPrefix ?? null,
    )
    const sessions = rows.slice(0, limit).map((row): Session => JSON.parse(row.session))
    return { sessions, next: rows.length > limit ? rows[limit - 1]?.cursor : undefined }
  },

  async folders() {
    const sql = `SELECT id, session ->> 'cwd' AS cwd, session ->> 'repository' AS repository FROM sessions`
    const rows = db.all<{ id: string; cwd: string; repository: string | null }>(sql)
    return rows.map(({ id, cwd, repository }) => ({ id, cwd, repository: repository ?? undefined }))
  },

  async folderNames() {
    const sql = `SELECT session ->> 'cwd' AS name FROM sessions UNION SELECT session ->> 'repository' FROM sessions`
    return db.all<{ name: string | null }>(sql).flatMap(({ name }) => name ?? [])
  },

  async mark(id) {
    const mark = db.get<LogMark>(`${MARKS} WHERE id = ?`, id)
    if (!mark || id.includes('\0')) throw sessionNotFound()
    return mark
  },

  async marks() {
    return db.all(`${MARKS} ORDER BY n DESC`)
  },

  reserveSerials: (count) =>
    db.write(() => {
      const last = db.get<{ seq: number }>(`SELECT seq FROM sqlite_sequence WHERE name = 'sessions'`)?.seq ?? 0
      db.run(`DELETE FROM sqlite_sequence WHERE name = 'sessions'`)
      db.run(`INSERT INTO sqlite_sequence VALUES ('sessions', CAST(? AS INTEGER))`, last + count)
      return last + 1
    }),

  async titles() {
    return db.all(
      `SELECT id, n AS serial, session ->> 'title' AS title, updated_at AS updatedAt FROM sessions ORDER BY n DESC`,
    )
  },

  async active(machine) {
    return db.all<{ id: string }>('SELECT id FROM sessions WHERE active AND machine = ?', machine).map((row) => row.id)
  },

  async agentIds(id) {
    const rows = db.all<{ id: string }>('SELECT id FROM agent_ids WHERE session = ?', sessionNumber(db, id))
    return rows.map((row): string => JSON.parse(row.id))
  },

  async knownAs(agent, agentSessionId) {
    const sql = `SELECT s.id FROM agent_ids a JOIN sessions s ON a.session = n
                 WHERE a.id = ? AND s.session ->> 'agent' = ?`
    return db.get<{ id: string }>(sql, toJson(agentSessionId), agent)?.id
  },
})

/** Writes a session's row, and returns the number by which other rows refer to it. */
export function saveSession(db: Database, { session, pins, active, work }: SessionRecord, addedBytes: number): number {
  const { id, machine, archived, status, updatedAt } = session
  const indexed = [+archived, +(status === 'waiting'), updatedAt, +active, +inInbox(session)]
  const content = [addedBytes, ...[session, pins, work].map(toJson)]
  if (db.run('UPDATE sessions SET bytes = bytes + ?, session = ?, pins = ?, work = ? WHERE id = ?', ...content, id)) {
    // Setting one of these rewrites pages of its indexes even if the value is the same, as it is in most commits.
    const update = `UPDATE sessions SET (${INDEXED}) = (?1, ?2, ?3, ?4, ?5)
                    WHERE id = ?6 AND (${INDEXED}) <> (?1, ?2, ?3, ?4, ?5)`
    db.run(update, ...indexed, id)
  } else {
    checkNotDeleted(db, id)
    const insert = `INSERT INTO sessions (id, machine, ${INDEXED}, bytes, session, pins, work)
                    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
    db.run(insert, id, machine, ...indexed, ...content)
  }
  return sessionNumber(db, id)
}

export const renameMachine = (db: Database, from: string, to: string) =>
  db.write(() => {
    db.run(
      `UPDATE sessions SET machine = ?2, session = json_set(session, '$.machine', ?2) WHERE machine = ?1`,
      from,
      to,
    )
    db.run(`UPDATE notes SET json = ? WHERE topic = 'server' AND key = '"machine"'`, toJson(to))
  })

export function checkNotDeleted(db: Database, id: string) {
  if (!db.get('SELECT n FROM deleted WHERE id = ?', id)) return
  const message = 'A deleted session with this id is still being wiped. Try again, or use a new id.'
  throw new Refusal(409, 'id_in_use', message, { retry: true })
}

export function sessionNumber(db: Database, id: string): number {
  const row = db.get<{ n: number }>('SELECT n FROM sessions WHERE id = ?', id)
  if (!row) throw sessionNotFound()
  return row.n
}
