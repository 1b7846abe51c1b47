import type { LoggedEvent } from '../../../schemas/events.ts'
import type { Ack } from '../../../schemas/frames.ts'
import { MAX_EVENT_BYTES } from '../../../schemas/limits.ts'
import { encodeLargeJson, LARGE_BYTES, textLength } from '../../../lib/node/large-json.ts'
import { toJson } from '../../../lib/text.ts'
import type { Blobs } from './blobs.ts'
import type { Database } from './database.ts'
import { keyList } from './log-reader.ts'
import type { Entry } from '../ring.ts'
import type { Rings } from '../rings.ts'
import { saveSession, type SessionRecord } from './sessions.ts'
import { shorten } from '../shorten.ts'

/** Everything in it is stored together or not at all. A session's commits must come one at a time. */
export interface Commit extends SessionRecord {
  /** Whole, and numbered on from the log's head. */
  events: LoggedEvent[]
  /** Fields to add to events that are already in the log. */
  amendments: { pos: number; fields: object }[]
  /** Source keys to remember. */
  keys: string[]
  /** Ids that the agent has given the session. */
  agentIds: string[]
  receipt?: Ack
  /** It is part of a Stop, so on a full disk it may use the room that was set aside. */
  urgent?: boolean
}

const encoder = new TextEncoder()

export function logWriter(db: Database, blobs: Blobs, rings: Rings) {
  async function serialise(
    session: string,
    event: LoggedEvent,
    urgent?: boolean,
  ): Promise<{ json: string; entry: Entry }> {
    const whole = textLength(event) > LARGE_BYTES ? undefined : toJson(event)
    const entry = whole ? encoder.encode(whole) : await encodeLargeJson(event)
    if (whole && entry.length <= MAX_EVENT_BYTES) return { json: whole, entry }
    const { blob, bytes } = await blobs.put(session, entry, 'application/json', { urgent })
    const json = shorten(event, { blob, bytes })
    return { json, entry: encoder.encode(json) }
  }

  function amend(n: number, { pos, fields }: Commit['amendments'][number]) {
    const old = db.get<{ json: string }>('SELECT json FROM events WHERE id = ? << 32 | ?', n, pos)
    const json = toJson({ ...JSON.parse(old?.json ?? '{}'), ...fields })
    db.run('UPDATE events SET json = ? WHERE id = ? << 32 | ?', json, n, pos)
    return { pos, entry: encoder.encode(json) }
  }

  /** Resolves, once the commit is durable, with its events as they were logged. */
  return async function commit(change: Commit): Promise<Entry[]> {
    const { session, events, receipt, urgent } = change
    const rows = await Promise.all(events.map((event) => serialise(session.id, event, urgent)))
    const firstPos = session.head - rows.length + 1
    await db.write(
      () => {
        const n = saveSession(
          db,
          change,
          rows.reduce((sum, { entry }) => sum + entry.length, 0),
        )
        rows.forEach(({ json }, i) => db.run('INSERT INTO events VALUES (? << 32 | ?, ?)', n, firstPos + i, json))
        if (change.keys.length > 0)
          db.run('INSERT OR IGNORE INTO source_keys SELECT ?, value FROM json_each(?)', n, keyList(change.keys))
        for (const id of change.agentIds) db.run('INSERT OR IGNORE INTO agent_ids VALUES (?, ?)', n, toJson(id))
        if (receipt) db.run('INSERT INTO receipts VALUES (?, ?, ?)', n, toJson(receipt.id), receipt.eventPos ?? null)
        return change.amendments.map((amendment) => amend(n, amendment))
      },
      {
        canWait: !urgent,
        committed: (amended) =>
          rings.update(session.id, (ring) => {
            for (const { entry } of rows) ring.append(entry)
            for (const { pos, entry } of amended) ring.replace(pos, entry)
          }),
      },
    )
    return rows.map((row) => row.entry)
  }
}
