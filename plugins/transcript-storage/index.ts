import fp from 'fastify-plugin'
import { hostname } from 'node:os'
import { DEFAULTS } from '../../schemas/limits.ts'
import { lockFolder } from './lock.ts'
import { openStorage, type Storage } from './storage.ts'

declare module 'fastify' {
  interface FastifyInstance {
    storage: Storage
    /** This machine's name as it was at the first start, so that a new host name orphans no session. */
    machine: string
  }
}

export interface StorageOptions {
  /** The data folder. */
  data: string
  ringEvents?: number
  ringBytes?: number
}

export default fp<StorageOptions>(
  async (app, { data, ringEvents = DEFAULTS.ringEvents, ringBytes = DEFAULTS.ringBytes }) => {
    let storage: Storage | undefined
    const unlock = lockFolder(data)
    app.addHook('onClose', async () => {
      storage?.close()
      unlock()
    })
    storage = openStorage(data, { mayMigrate: true, ring: { events: ringEvents, bytes: ringBytes } })

    const server = storage.notes<string>('server')
    let machine = await server.get('machine')
    if (!machine) await server.set('machine', (machine = hostname().replace(/\.local$/, '')))

    await storage.reserve.keep()

    app.decorate('storage', storage)
    app.decorate('machine', machine)
  },
  { name: 'transcript-storage' },
)
