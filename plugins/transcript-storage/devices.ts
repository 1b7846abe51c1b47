import type { Device } from '../../schemas/access.ts'
import { toJson } from '../text.ts'
import type { Database } from './database.ts'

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
    return (await this.#db.write(() => this.#db.run('DELETE FROM devices WHERE id = ?', id))) > 0
  }
}
