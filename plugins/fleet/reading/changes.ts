import type { Query } from '../connection.ts'
import type { CopiedRecord } from '../record.ts'

/** How far a reader has come with one member. It holds only during that run. */
export interface Cursor {
  member: string
  run: string
  version: number
}

export interface MemberChanges extends Cursor {
  /** No cursor held, so `sessions` are all that it has. */
  whole: boolean
  sessions: { id: string; key: string; version: number; record: CopiedRecord }[]
  deleted: string[]
}

const CHANGES = `
  SELECT m.id AS member, m.run, m.version, c.version IS NULL AS whole,
    (SELECT coalesce(json_agg(json_build_object('id', id, 'key', key, 'version', version, 'record', record::json)), '[]')
     FROM sessions WHERE member = m.id AND version > coalesce(c.version, 0) AND record IS NOT NULL) AS sessions,
    ARRAY(SELECT id FROM deletions WHERE member = m.id AND version > coalesce(c.version, 0)) AS deleted
  FROM members m LEFT JOIN unnest($2::text[], $3::text[], $4::bigint[]) c (member, run, version)
    ON c.member = m.id AND c.run = m.run AND c.version <= m.version
  WHERE m.id <> $1`

/** What every other member has changed since these cursors, as of one moment. */
export const readChanges = (query: Query, self: string, cursors: Cursor[]) =>
  query<MemberChanges>(CHANGES, [
    self,
    cursors.map(({ member }) => member),
    cursors.map(({ run }) => run),
    cursors.map(({ version }) => version),
  ])
