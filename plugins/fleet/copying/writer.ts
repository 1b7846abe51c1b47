import { randomUUID } from 'node:crypto'
import type { TextDelta } from '../../../schemas/frames.ts'
import type { BlobInfo } from '../../../schemas/http.ts'
import { toJson } from '../../../lib/text.ts'
import type { BlobReader, Entry } from '../../transcript-storage/index.ts'
import type { Membership } from '../fleet.ts'
import { rolledBack } from '../problems.ts'
import { CHANNEL, payloadOf, PURGE, removal } from '../record.ts'

/** What one commit changes of one session. */
export interface Update {
  key: string
  events: { pos: number; entry: Entry }[]
  /** Left out if only drafts have changed. */
  record?: { head: number; json: string }
  /** The deltas so far are dropped first. */
  restartsDrafts: boolean
  deltas: TextDelta[]
}

const decoder = new TextDecoder()

/** `$1` is the run. A server that has been replaced, or whose database has, writes nothing. */
const IS_MEMBER = 'EXISTS (SELECT FROM members WHERE run = $1)'
const owner = (version: string) =>
  `owner AS (UPDATE members SET version = version + 1 WHERE run = $1 AND version = ${version} RETURNING id, version)`
const REPLACE_EVENT = 'ON CONFLICT (session, pos) DO UPDATE SET json = excluded.json'

/**
 * One statement, so that it is one transaction and one round trip. It does not wait for PostgreSQL's disk: `NOTIFY` would
 * make all members wait for it in turn, and the owner has it all on its own, to copy again after a crash.
 */
const PUBLISH = `
  WITH ${owner('$2')},
  logged AS (INSERT INTO events SELECT e.* FROM owner, unnest($3::uuid[], $4::integer[], string_to_array($5, E'\\n')) e
             ${REPLACE_EVENT}),
  recorded AS (UPDATE sessions SET head = r.head, record = r.json, version = owner.version
               FROM owner, unnest($6::uuid[], $7::integer[], string_to_array($8, E'\\n')) r (key, head, json)
               WHERE sessions.key = r.key),
  ended AS (DELETE FROM deltas USING owner WHERE session = ANY($9::uuid[])),
  streamed AS (INSERT INTO deltas SELECT key, owner.version, json
               FROM owner, unnest($10::uuid[], string_to_array($11, E'\\n')) d (key, json))
  SELECT version, pg_notify('${CHANNEL}', $12), set_config('synchronous_commit', 'off', true) FROM owner`

/** JSON has no line break of its own, and lines need none of the escaping that an array would. */
const linesOf = (entries: Entry[]) => entries.map((entry) => decoder.decode(entry)).join('\n')

/** An owner's statements. `publish` and `remove` are what readers see, and must come one at a time. */
export class Writer {
  readonly #membership: Membership

  constructor(membership: Membership) {
    this.#membership = membership
  }

  /** Makes an empty copy of each session, unless another member has its id. One that was planned for it is taken over. */
  claim(sessions: { id: string; serial: number }[]) {
    const { query, run } = this.#membership
    return query<{ key: string; id: string; serial: number }>(
      `INSERT INTO sessions AS old (key, id, serial, member)
       SELECT s.*, members.id FROM unnest($2::uuid[], $3::text[], $4::bigint[]) s, members WHERE run = $1
       ON CONFLICT (id) DO UPDATE SET serial = excluded.serial WHERE old.member = excluded.member AND old.head = 0
       RETURNING key, id, serial`,
      [run, sessions.map(() => randomUUID()), sessions.map(({ id }) => id), sessions.map(({ serial }) => serial)],
    )
  }

  /** Stores events that no reader sees yet. */
  async stageEvents(key: string, from: number, entries: Entry[]) {
    const { query, run } = this.#membership
    await query(
      `INSERT INTO events SELECT $2, $3 + i - 1, json FROM string_to_table($4, E'\\n') WITH ORDINALITY e (json, i)
       WHERE ${IS_MEMBER} ${REPLACE_EVENT}`,
      [run, key, from, linesOf(entries)],
    )
  }

  /** Which of these blobs are stored. */
  async storedBlobs(key: string, blobs: string[]) {
    const sql = 'SELECT id FROM blobs WHERE session = $1 AND id = ANY($2) AND NOT lost'
    return new Set((await this.#membership.query<{ id: string }>(sql, [key, blobs])).map(({ id }) => id))
  }

  /** A piece at a time, as the reader gives them, so that a large blob costs no more memory than a small one. */
  async stageBlob(key: string, { blob, mime, bytes }: BlobInfo, content?: Awaited<ReturnType<BlobReader['content']>>) {
    const { query, run } = this.#membership
    await query(`DELETE FROM blob_pieces WHERE session = $2 AND blob = $3 AND ${IS_MEMBER}`, [run, key, blob])
    let start = 0
    for await (const piece of content instanceof Uint8Array ? [content] : (content ?? [])) {
      await query(`INSERT INTO blob_pieces SELECT $2, $3, $4, $5 WHERE ${IS_MEMBER}`, [run, key, blob, start, piece])
      start += piece.length
    }
    await query(
      `INSERT INTO blobs SELECT $2, $3, $4, $5, $6 WHERE ${IS_MEMBER}
       ON CONFLICT (session, id) DO UPDATE SET lost = excluded.lost`,
      [run, key, blob, mime, bytes, !content || start !== bytes],
    )
  }

  async publish(updates: Update[]) {
    const events = updates.flatMap(({ key, events }) => events.map((event) => ({ key, ...event })))
    const records = updates.flatMap(({ key, record }) => (record ? { key, ...record } : []))
    const streaming = updates.filter(({ deltas }) => deltas.length > 0)
    const keysOf = (rows: { key: string }[]) => rows.map(({ key }) => key)
    await this.#advance(PUBLISH, [
      this.#membership.version,
      keysOf(events),
      events.map(({ pos }) => pos),
      linesOf(events.map(({ entry }) => entry)),
      keysOf(records),
      records.map(({ head }) => head),
      records.map(({ json }) => json).join('\n'),
      keysOf(updates.filter(({ restartsDrafts }) => restartsDrafts)),
      keysOf(streaming),
      streaming.map(({ deltas }) => toJson(deltas)).join('\n'),
      payloadOf(keysOf(updates), records.length > 0),
    ])
  }

  /** Their text stays in the tables until `purge`. */
  remove(ids: string[]) {
    return this.#advance(`WITH ${owner('$3')}, ${removal(false)}`, [ids, this.#membership.version])
  }

  /** Records the deletion of sessions that have no copy, for members that still list them. */
  recordDeletions(ids: string[]) {
    return this.#advance(
      `WITH ${owner('$3')},
       noted AS (INSERT INTO deletions SELECT owner.id, d.id, version, false FROM owner, unnest($2::text[]) d (id)
                 ON CONFLICT DO NOTHING)
       SELECT version FROM owner`,
      [ids, this.#membership.version],
    )
  }

  async purge() {
    await this.#membership.query(PURGE)
  }

  async #advance(sql: string, values: unknown[]) {
    const membership = this.#membership
    const [row] = await membership.query<{ version: number }>(sql, [membership.run, ...values])
    if (!row) throw rolledBack()
    membership.version = row.version
  }
}
