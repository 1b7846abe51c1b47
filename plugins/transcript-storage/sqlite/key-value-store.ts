import { toJson } from '../../../lib/text.ts'
import type { KeyValueStore } from '../storage.ts'
import type { Database } from './database.ts'

export function keyValueStore<Value>(db: Database, topic: string): KeyValueStore<Value> {
  function read(key: string): Value | undefined {
    const row = db.get<{ json: string }>('SELECT json FROM notes WHERE topic = ? AND key = ?', topic, toJson(key))
    return row && JSON.parse(row.json)
  }

  const update: KeyValueStore<Value>['update'] = (key, change) =>
    db.write(() => {
      const before = read(key)
      const value = change(before)
      if (value === undefined) db.run('DELETE FROM notes WHERE topic = ? AND key = ?', topic, toJson(key))
      else db.run('INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)', topic, toJson(key), Date.now(), toJson(value))
      return before
    })

  return {
    get: async (key) => read(key),
    set: (key, value) => update(key, () => value),
    delete: (key) => update(key, () => undefined),
    update,
    async list(limit = -1, since = 0) {
      const sql =
        'SELECT key, json FROM notes WHERE topic = ? AND written >= ? ORDER BY written DESC, rowid DESC LIMIT ?'
      const rows = db.all<{ key: string; json: string }>(sql, topic, since, limit)
      return rows.map((row) => ({ key: JSON.parse(row.key), value: JSON.parse(row.json) }))
    },
  }
}
