import type { Query } from './connection.ts'
import { newerFormat, wrongEncoding } from './problems.ts'
import { WRITING_TABLES } from './writing/tables.ts'

/**
 * The steps that make the fleet's tables, in order. A released step never changes.
 *
 * `jsonb` refuses the NUL that a conversation may have, so JSON from outside is stored as `text`.
 */
const MIGRATIONS = [
  `
  CREATE TABLE members (
    id text PRIMARY KEY,
    -- Null once it is forgotten.
    name text UNIQUE,
    -- A hash of its host and its data folder's path.
    place text NOT NULL,
    -- New at each join. A server writes only while this is its own.
    run text NOT NULL,
    -- Counts the changes to its sessions. They commit in this order, so a reader's cursor misses none.
    version bigint NOT NULL DEFAULT 0,
    seen_at timestamptz NOT NULL DEFAULT now(),
    stopped boolean NOT NULL DEFAULT false,
    -- It is no server, and only holds sessions that a restored machine no longer has.
    retired boolean NOT NULL DEFAULT false,
    info text NOT NULL DEFAULT '{}'
  );

  CREATE TABLE sessions (
    -- Names this copy of this history. A session that is copied afresh gets a new one.
    key uuid PRIMARY KEY,
    -- Null once it is deleted, until its rows are gone.
    id text UNIQUE,
    member text NOT NULL REFERENCES members,
    -- Its number in its owner's storage.
    serial bigint NOT NULL,
    -- The member's version at the last change of its record.
    version bigint NOT NULL DEFAULT 0,
    head integer NOT NULL DEFAULT 0,
    -- Null until the log up to its head, and its blobs, are all here.
    record text
  );
  CREATE INDEX sessions_changed ON sessions (member, version);

  CREATE TABLE events (
    session uuid REFERENCES sessions ON DELETE CASCADE, pos integer, json text NOT NULL, PRIMARY KEY (session, pos)
  );
  CREATE INDEX events_messages ON events (session, pos) WHERE strpos(json, '"type":"user_message"') > 0;

  -- Text that is still streaming, as arrays of frames. When any draft ends, the session's rows start over.
  CREATE TABLE deltas (
    session uuid REFERENCES sessions ON DELETE CASCADE, version bigint, json text NOT NULL,
    PRIMARY KEY (session, version)
  );

  -- A blob's row comes after all of its pieces. One that its owner has lost has none.
  CREATE TABLE blobs (
    session uuid REFERENCES sessions ON DELETE CASCADE, id text, mime text NOT NULL, bytes bigint NOT NULL,
    lost boolean NOT NULL, PRIMARY KEY (session, id)
  );
  CREATE TABLE blob_pieces (
    session uuid REFERENCES sessions ON DELETE CASCADE, blob text, start bigint, data bytea NOT NULL,
    PRIMARY KEY (session, blob, start)
  );

  -- Kept for good, for members that are away. One that is owed was made by another member, and its owner has yet to act.
  CREATE TABLE deletions (
    member text REFERENCES members, id text, version bigint NOT NULL, owed boolean NOT NULL, PRIMARY KEY (member, id)
  );
  CREATE INDEX deletions_changed ON deletions (member, version);
  ${WRITING_TABLES}`,
]

/** "hold", in ASCII. */
const LOCK = 0x686f6c64

/** It is a comment and not a row, so that it stays true of the tables when they are emptied or dropped. */
export const FORMAT = `SELECT coalesce(obj_description(to_regclass('members'), 'pg_class'), '0')::integer AS format`

export function checkFormat(format: number) {
  if (format > MIGRATIONS.length) throw newerFormat(format, MIGRATIONS.length)
}

/** Makes or migrates the tables. Run it in a transaction: until that ends, no other member migrates or joins. */
export async function migrate(query: Query) {
  await query('SELECT pg_advisory_xact_lock($1)', [LOCK])
  const [found] = await query<{ encoding: string; hasSchema: boolean }>(
    `SELECT current_setting('server_encoding') AS encoding, to_regnamespace('holdfast') IS NOT NULL AS "hasSchema"`,
  )
  const { encoding, hasSchema } = found!
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') throw wrongEncoding(encoding)
  if (!hasSchema) await query('CREATE SCHEMA holdfast')
  let format = (await query<{ format: number }>(FORMAT))[0]!.format
  checkFormat(format)
  for (const step of MIGRATIONS.slice(format)) {
    await query(step)
    await query(`COMMENT ON TABLE members IS '${++format}'`)
  }
}
