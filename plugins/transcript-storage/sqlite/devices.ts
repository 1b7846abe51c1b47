import { dirname } from 'node:path'
import type { Device } from '../../../schemas/access.ts'
import { toJson } from '../../../lib/text.ts'
import type { Database } from './database.ts'
import { recordRevoked } from './revocations.ts'

export class Devices {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  async add(device: Device, tokenHash: string) {
    await this.#db.write(() =>
      this.#db.run('INSERT INTO devices VALUES (?, ?, ?)', device.id, tokenHash, toJson(device)),
    )
  }

  async withToken(tokenHash: string): Promise<Device | undefined> {
    const row = this.#db.get<{ json: string }>('SELECT json FROM devices WHERE token_hash = ?', tokenHash)
    return row && JSON.parse(row.json)
  }

  /** Oldest first. */
  async list(): Promise<Device[]> {
    return this.#db.all<{ json: string }>('SELECT json FROM devices ORDER BY rowid').map((row) => JSON.parse(row.json))
  }

  async remove(id: string): Promise<boolean> {
    if (!(await this.#db.write(() => this.#db.run('DELETE FROM devices WHERE id = ?', id)))) return false
    try {
      recordRevoked(dirname(this.#db.file), [id])
    } catch {
      // The disk is full. The device is revoked all the same, and a restore reads the database first.
    }
    return true
  }
}
