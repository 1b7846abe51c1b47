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
const encoder = new TextEncoder()

export function logWriter(db: Database, blobs: BlobWriter, rings: Rings): Storage['commit'] {
  async function serialise(session: string, event: LoggedEvent, urgent?: boolean) {
    const whole = textLength(event) > LARGE_BYTES ? undefined : toJson(event)
    const entry = whole ? encoder.encode(whole) : await encodeLargeJson(event)
    if (whole && entry.length <= MAX_EVENT_BYTES) return { json: whole, entry }
    const { blob, bytes } = await blobs.put(session, entry, 'application/json', { urgent })
    const json = shorten(event, { blob, bytes })
    return { json, entry: encoder.encode(json) }
  }

  function amend(n: number, pos: number, fields: object) {
    const old = db.get<{ json: string }>('SELECT json FROM events WHERE id = ? << 32 | ?', n, pos)
    const json = toJson({ ...JSON.parse(old?.json ?? '{}'), ...fields })
    db.run('UPDATE events SET json = ? WHERE id = ? << 32 | ?', json, n, pos)
    return { pos, entry: encoder.encode(json) }
  }

  return async function commit(change) {
    const { session, events, amendments = [], keys = [], agentIds = [], receipt, urgent } = change
    const rows = await Promise.all(events.map((event) => serialise(session.id, event, urgent)))
    const firstPos = session.head - rows.length + 1
    const bytes = rows.reduce((sum, { entry }) => sum + entry.length, 0)

    function insert() {
      const n = saveSession(db, change, bytes)
      rows.forEach(({ json }, i) => db.run('INSERT INTO events VALUES (? << 32 | ?, ?)', n, firstPos + i, json))
      if (keys.length > 0) db.run(ADD_KEYS, n, JSON.stringify(keys.map(({ key, pos }) => [toJson(key), pos])))
      for (const id of agentIds) db.run('INSERT OR IGNORE INTO agent_ids VALUES (?, ?)', n, toJson(id))
      if (receipt) db.run('INSERT INTO receipts VALUES (?, ?, ?)', n, toJson(receipt.id), receipt.eventPos ?? null)
      return amendments.map(({ pos, fields }) => amend(n, pos, fields))
    }
    const committed = (amended: ReturnType<typeof insert>) =>
      rings.update(session.id, (ring) => {
        for (const { entry } of rows) ring.append(entry)
        for (const { pos, entry } of amended) ring.replace(pos, entry)
      })
    await db.write(insert, { canWait: !urgent, committed })
    return rows.map((row) => row.entry)
  }
}
