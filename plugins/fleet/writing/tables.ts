/** Text that users wrote is `bytea` or `json`, since `text` and `jsonb` refuse a NUL. */
export const WRITING_TABLES = `
  -- A command for another machine. Its owner replaces \`command\` with \`ack\` or \`refusal\`.
  CREATE TABLE commands (
    n bigint GENERATED ALWAYS AS IDENTITY,
    session text NOT NULL,
    id bytea NOT NULL,
    owner text NOT NULL,
    -- The name and the id of the device that sent it.
    sender json NOT NULL,
    device text,
    command json,
    -- What devices are shown of it while it waits.
    summary json,
    -- The row itself was the ack, so nobody waits to hear of a refusal.
    acked boolean NOT NULL DEFAULT false,
    ack json,
    refusal json,
    written timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (session, id)
  );
  CREATE INDEX commands_open ON commands (owner, n) WHERE command IS NOT NULL;
  CREATE INDEX commands_open_by_session ON commands (session, n) WHERE command IS NOT NULL;
  CREATE INDEX commands_by_age ON commands (written);

  -- The pieces of a file that was uploaded while its owner was away. \`blob\` is set on the last one.
  CREATE TABLE uploads (
    id uuid NOT NULL,
    piece integer NOT NULL,
    owner text NOT NULL,
    session text NOT NULL,
    mime text NOT NULL,
    blob text,
    bytes bytea NOT NULL,
    written timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (id, piece)
  );

  -- Relayed bytes, deleted as they are read. Being unlogged keeps them out of the write-ahead log and its archives.
  CREATE UNLOGGED TABLE packets (
    n bigint GENERATED ALWAYS AS IDENTITY,
    recipient text NOT NULL,
    sender text NOT NULL,
    tunnel uuid NOT NULL,
    seq integer NOT NULL,
    kind text NOT NULL,
    body bytea NOT NULL,
    written timestamptz NOT NULL DEFAULT now()
  );
  CREATE INDEX packets_by_recipient ON packets (recipient, n);

  -- What every member keeps a copy of: devices, and where to notify. A null \`value\` marks one that was removed.
  CREATE TABLE shared (
    topic text NOT NULL,
    key text NOT NULL,
    value json,
    PRIMARY KEY (topic, key)
  );
`

/** A condition on a row of `commands`. What a device has left waiting does not outlast its revocation: it may have been stolen. */
export const FROM_REVOKED_DEVICE = `EXISTS (SELECT FROM shared WHERE topic = 'devices' AND key = device AND value IS NULL)`

/** A condition on a session's id: it was asked for while its owner was away, which has yet to make it. */
export const toBeMade = (session: string) =>
  `EXISTS (SELECT FROM commands c WHERE c.session = ${session} AND c.id = '' AND c.command IS NOT NULL)`

/** A condition on a row of `commands`: its sender has stopped waiting without an ack, so it is no longer run. */
export const ABANDONED = `(NOT acked AND written < now() - interval '1 minute')`
