import type { LoggedEvent } from '../../../schemas/events.ts'
import { MAX_EVENT_BYTES } from '../../../schemas/limits.ts'
import { encodeLargeJson, LARGE_BYTES, textLength } from '../../../lib/node/large-json.ts'
import { toJson } from '../../../lib/text.ts'
import type { Rings } from '../ring.ts'
import { shorten } from '../shorten.ts'
import type { BlobWriter, Storage } from '../storage.ts'
import type { Database } from './database.ts'
import { saveSession } from './sessions.ts'

/** All keys go in as one value, since an import has thousands to a commit. */
const ADD_KEYS = 'INSERT OR IGNORE INTO source_keys SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)'
/** Events are bound as the bytes that clients get, so that their text is encoded once and need not be kept. */
const ADD_EVENT = 'INSERT INTO events VALUES (? << 32 | ?, CAST(? AS TEXT))'
const encoder = new TextEncoder()

export function logWriter(db: Database, blobs: BlobWriter, rings: Rings): Storage['commit'] {
  async function serialise(session: string, event: LoggedEvent, urgent?: boolean) {
    const whole = textLength(event) > LARGE_BYTES ? undefined : toJson(event)
    const entry = whole ? encoder.encode(whole) : await encodeLargeJson(event)
    if (whole && entry.length <= MAX_EVENT_BYTES) return entry
    const { blob, bytes } = await blobs.put(session, entry, 'application/json', { urgent })
    return encoder.encode(shorten(event, { blob, bytes }))
  }

  function amend(n: number, pos: number, fields: object) {
    const old = db.get<{ json: string }>('SELECT json FROM events WHERE id = ? << 32 | ?', n, pos)
    const json = toJson({ ...JSON.parse(old?.json ?? '{}'), ...fields })
    db.run('UPDATE events SET json = ? WHERE id = ? << 32 | ?', json, n, pos)
    return { pos, entry: encoder.encode(json) }
  }

  return async function commit(change) {
    const { session, events, amendments = [], keys = [], agentIds = [], receipt, urgent } = change
    const entries = await Promise.all(events.map((event) => serialise(session.id, event, urgent)))
    const firstPos = session.head - entries.length + 1
    const bytes = entries.reduce((sum, entry) => sum + entry.length, 0)

    function insert() {
      const n = saveSession(db, change, bytes)
      entries.forEach((entry, i) => db.run(ADD_EVENT, n, firstPos + i, entry))
      if (keys.length > 0) db.run(ADD_KEYS, n, JSON.stringify(keys.map(({ key, pos }) => [toJson(key), pos])))
      for (const id of agentIds) db.run('INSERT OR IGNORE INTO agent_ids VALUES (?, ?)', n, toJson(id))
      if (receipt) db.run('INSERT INTO receipts VALUES (?, ?, ?)', n, toJson(receipt.id), receipt.eventPos ?? null)
      return amendments.map(({ pos, fields }) => amend(n, pos, fields))
    }
    const committed = (amended: ReturnType<typeof insert>) =>
      rings.update(session.id, (ring) => {
        for (const entry of entries) ring.append(entry)
        for (const { pos, entry } of amended) ring.replace(pos, entry)
      })
    await db.write(insert, { canWait: !urgent, committed })
    return entries
  }
}
