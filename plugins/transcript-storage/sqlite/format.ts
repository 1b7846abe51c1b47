/**
 * The steps that make the database, in order. Its `user_version` is the number of steps that it has had: its format.
 * A released step never changes.
 *
 * The driver ends a string at its first NUL, so text from outside is stored as JSON.
 */
export const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    machine TEXT NOT NULL,
    archived INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    active INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    session TEXT NOT NULL,
    pins TEXT NOT NULL,
    work TEXT NOT NULL
  ) STRICT;
  CREATE INDEX sessions_listed ON sessions (archived, waiting, updated_at, n);
  CREATE INDEX sessions_active ON sessions (machine) WHERE active;

  -- The id is sessions.n << 32 | pos, which keeps a session's events together and in order with no second index.
  CREATE TABLE events (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;

  CREATE TABLE source_keys (session INTEGER, key TEXT, PRIMARY KEY (session, key)) STRICT, WITHOUT ROWID;
  CREATE TABLE receipts (session INTEGER, id TEXT, event_pos INTEGER, PRIMARY KEY (session, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE agent_ids (session INTEGER, id TEXT, PRIMARY KEY (session, id)) STRICT, WITHOUT ROWID;
  CREATE INDEX agent_ids_by_id ON agent_ids (id);
  CREATE TABLE blobs (
    session INTEGER, id TEXT, mime TEXT NOT NULL, bytes INTEGER NOT NULL, PRIMARY KEY (session, id)
  ) STRICT, WITHOUT ROWID;

  -- Deleted sessions whose rows and files are still being removed.
  CREATE TABLE deleted (n INTEGER PRIMARY KEY, id TEXT NOT NULL) STRICT;

  CREATE TABLE devices (id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, json TEXT NOT NULL) STRICT;
  CREATE TABLE notes (topic TEXT, key TEXT, written INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (topic, key)) STRICT;
  CREATE INDEX notes_by_age ON notes (topic, written);
  `,
  `
  -- Work that waits for a quiet moment, with how often it has been asked for.
  CREATE TABLE upkeep (job TEXT PRIMARY KEY, requests INTEGER NOT NULL) STRICT;

  -- For an agent's own id of a message, the position of its event. Null for any other key, and for all of format 1.
  ALTER TABLE source_keys ADD COLUMN pos INTEGER;

  -- The result of inInbox. No session of format 1 is unread or pinned.
  ALTER TABLE sessions ADD COLUMN inbox INTEGER NOT NULL DEFAULT 0;
  UPDATE sessions SET inbox = 1
  WHERE waiting OR CASE WHEN NOT archived AND json_valid(session) THEN session ->> 'running' OR session ->> 'continuing' END;
  CREATE INDEX sessions_inbox ON sessions (waiting, updated_at, n) WHERE inbox;

  -- The user's messages, for a session's outline. It parses nothing, so a damaged event cannot fail it.
  CREATE INDEX events_messages ON events (id) WHERE instr(json, '"type":"user_message"');

  -- How each session's last turn ended. It counts as read.
  UPDATE sessions SET session = json_patch(session, coalesce((
    SELECT json_object('outcome', json ->> 'reason', 'outcomePos', json ->> 'pos', 'read', json ->> 'pos') FROM events
    WHERE id > n << 32 AND id < (n + 1) << 32
      AND CASE WHEN instr(json, '"type":"turn_end"') AND json_valid(json) THEN json ->> 'type' = 'turn_end' END
    ORDER BY id DESC LIMIT 1
  ), '{}'))
  WHERE json_valid(session);

  -- Format 1 has no other sign of a fork that has its original's title.
  UPDATE sessions SET session = json_set(session, '$.titleInherited', json('true'))
  WHERE CASE WHEN json_valid(session) THEN session ->> 'title' GLOB 'Fork of *' END;

  -- What imports keeps about a session moves out of the lifecycle's own fields.
  UPDATE sessions SET work = json_set(json_remove(work, '$.outsideTurn'), '$.extensions.imports', work -> '$.outsideTurn')
  WHERE CASE WHEN json_valid(work) THEN work -> '$.outsideTurn' IS NOT NULL END;
  `,
]
