import type { Storage } from '../transcript-storage/index.ts'
import type { Credential } from './credentials.ts'
import { LOCAL_DEVICE_ID } from './tokens.ts'

/** Any finer, and the list of devices would differ each time that it is fetched. */
const PRECISION_MS = 60_000
/** A request must not cost a write, so a crash can lose this much. */
const SAVE_EVERY_MS = 60 * 60_000

/** When each paired device was last used. It is kept in memory, and stored now and then. */
export class LastUse {
  readonly #devices: Storage['devices']
  readonly #uses = new Map<string, { at: number; savedAt: number }>()

  constructor(devices: Storage['devices']) {
    this.#devices = devices
  }

  note({ scope, device: { id, createdAt, lastUsedAt = createdAt } }: Credential) {
    if (scope === 'share' || id === LOCAL_DEVICE_ID) return
    const last = this.#uses.get(id)
    if (last && Math.abs(Date.now() - last.at) < PRECISION_MS) return
    const use = { at: Date.now(), savedAt: last?.savedAt ?? lastUsedAt }
    this.#uses.set(id, use)
    if (use.at - use.savedAt >= SAVE_EVERY_MS) void this.#save(id, use)
  }

  async list() {
    const devices = await this.#devices.list()
    return devices.map((device) => ({ ...device, lastUsedAt: this.#uses.get(device.id)?.at ?? device.lastUsedAt }))
  }

  async saveAll() {
    await Promise.all([...this.#uses].flatMap(([id, use]) => (use.at > use.savedAt ? this.#save(id, use) : [])))
  }

  async #save(id: string, use: { at: number; savedAt: number }) {
    use.savedAt = use.at
    // On a full disk, requests that only read must still work.
    await this.#devices.update(id, { lastUsedAt: use.at }).catch(() => {})
  }
}
