import fp from 'fastify-plugin'
import { hostname } from 'node:os'
import { DEFAULTS } from '../../schemas/limits.ts'
import { lockFolder } from './lock.ts'
import { expireOldCopies } from './old-copies.ts'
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
    const stopExpiring = expireOldCopies(data, (error) => app.log.error(error))
    app.addHook('onClose', async () => {
      stopExpiring()
      storage?.close()
      unlock()
    })
    const warn = (error: unknown, message: string) => app.log.warn(error, message)
    storage = openStorage(data, { mayMigrate: true, warn, ring: { events: ringEvents, bytes: ringBytes } })

    const server = storage.notes<string>('server')
    let machine = await server.get('machine')
    if (!machine) await server.set('machine', (machine = hostname().replace(/\.local$/, '')))

    await storage.reserve.keep()
    storage.blobs.sweep().catch((error: unknown) => warn(error, 'Unfinished uploads could not be removed'))

    app.decorate('storage', storage)
    app.decorate('machine', machine)
  },
  { name: 'transcript-storage' },
)
