import fp from 'fastify-plugin'
import { DEFAULTS } from '../../schemas/limits.ts'
import { lockFolder } from './sqlite/lock.ts'
import { expireOldCopies } from './sqlite/old-copies.ts'
import { hostName } from './sqlite/sessions.ts'
import { openStorage } from './sqlite/storage.ts'
import type { Storage } from './storage.ts'

export { pageOf } from './list-order.ts'
export { LogReader, parseEntry, type BlobReader, type Entry, type MessageRange, type Span } from './log-reader.ts'
export type { RingCaps } from './ring.ts'
export type { KeyValueStore, LogMark, SessionReader, SessionRecord, Storage, StorageReader, Wipe } from './storage.ts'
export { blobId } from './sqlite/blobs.ts'

// For commands that work on a data folder without a server.
export { isLocked, lockFolder } from './sqlite/lock.ts'
export { backUpData } from './sqlite/maintenance/backup.ts'
export { inspectData, verifyDatabase } from './sqlite/maintenance/inspect.ts'
export { repairData, type Repaired } from './sqlite/maintenance/repair.ts'
export { restoreData } from './sqlite/maintenance/restore.ts'
export { KEEP_OLD_COPY_DAYS, oldCopies, type OldCopy } from './sqlite/old-copies.ts'
export { openStorage }

declare module 'fastify' {
  interface FastifyInstance {
    storage: Storage
    /** This machine's name. It is stored, so that a new host name orphans no session. */
    machine: string
  }
}

export interface StorageOptions {
  /** The data folder. */
  data: string
  /** Renames this machine, and its sessions with it. */
  machineName?: string
  ringEvents?: number
  ringBytes?: number
}

export default fp<StorageOptions>(
  async (app, { data, machineName, ringEvents = DEFAULTS.ringEvents, ringBytes = DEFAULTS.ringBytes }) => {
    let storage: ReturnType<typeof openStorage> | undefined
    const unlock = lockFolder(data)
    const stopExpiring = expireOldCopies(data, (error) => app.log.error(error))
    app.addHook('onClose', async () => {
      stopExpiring()
      storage?.close()
      unlock()
    })
    const warn = (error: unknown, message: string) => app.log.warn(error, message)
    storage = openStorage(data, { mayMigrate: true, warn, ring: { events: ringEvents, bytes: ringBytes } })

    const server = storage.keyValues<string>('server')
    const known = await server.get('machine')
    const machine = machineName ?? known ?? hostName()
    if (known && known !== machine) await storage.renameMachine(known, machine)
    else if (!known) await server.set('machine', machine)

    await storage.reserve.keep()
    storage.blobs.sweep().catch((error: unknown) => warn(error, 'Unfinished uploads could not be removed'))

    app.decorate('storage', storage)
    app.decorate('machine', machine)
  },
  { name: 'transcript-storage' },
)
