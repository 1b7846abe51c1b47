import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { toJson } from '../../../lib/text.ts'
import type { DeviceStore } from '../storage.ts'
import type { Database } from './database.ts'

/** The ids of revoked devices, one to a line. They are kept beside the database, so that they outlast its loss. */
const revokedFile = (data: string) => join(data, 'revoked-devices')

export const revokedIn = (data: string) =>
  existsSync(revokedFile(data)) ? readFileSync(revokedFile(data), 'utf8').split('\n').filter(Boolean) : []

export function recordRevoked(data: string, ids: string[]) {
  const known = revokedIn(data)
  // Each starts its own line, in case a full disk has cut the last one short.
  const lines = ids.filter((id) => !known.includes(id)).map((id) => `\n${id}`)
  if (lines.length > 0) appendFileSync(revokedFile(data), lines.join(''), { mode: 0o600, flush: true })
}

export const deviceStore = (db: Database): DeviceStore => ({
  async add(device, tokenHash) {
    await db.write(() => db.run('INSERT INTO devices VALUES (?, ?, ?)', device.id, tokenHash, toJson(device)))
  },

  async withToken(tokenHash) {
    const row = db.get<{ json: string }>('SELECT json FROM devices WHERE token_hash = ?', tokenHash)
    return row && JSON.parse(row.json)
  },

  async list() {
    return db.all<{ json: string }>('SELECT json FROM devices ORDER BY rowid').map((row) => JSON.parse(row.json))
  },

  async all() {
    const rows = db.all<{ json: string; token_hash: string }>('SELECT json, token_hash FROM devices ORDER BY rowid')
    return rows.map((row) => ({ device: JSON.parse(row.json), tokenHash: row.token_hash }))
  },

  revoked: async () => revokedIn(dirname(db.file)),

  update: (id, fields) =>
    db.write(() => {
      const sql = 'UPDATE devices SET json = json_patch(json, ?) WHERE id = ? RETURNING json'
      const [row] = db.all<{ json: string }>(sql, toJson(fields), id)
      return row && JSON.parse(row.json)
    }),

  async remove(id) {
    if (!(await db.write(() => db.run('DELETE FROM devices WHERE id = ?', id)))) return false
    try {
      recordRevoked(dirname(db.file), [id])
    } catch {
      // The disk is full. The device is revoked all the same, and a restore reads the database first.
    }
    return true
  },
})
