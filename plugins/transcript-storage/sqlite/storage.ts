import { rm } from 'node:fs/promises'
import { resolve } from 'node:path'
import { DEFAULTS } from '../../../schemas/limits.ts'
import { Rings, type RingCaps } from '../ring.ts'
import type { Storage } from '../storage.ts'
import { Blobs } from './blobs.ts'
import { Database } from './database.ts'
import { deviceStore } from './devices.ts'
import { diskUse } from './disk-use.ts'
import { Eraser } from './eraser.ts'
import { SqliteLog } from './log.ts'
import { logWriter } from './log-writer.ts'
import { keyValueStore } from './key-value-store.ts'
import type { OpenOptions } from './open.ts'
import { Reserve } from './reserve.ts'
import { renameMachine, sessionRows } from './sessions.ts'
import { Vacuum, type VacuumOptions } from './vacuum.ts'

/** Storage in a data folder: one SQLite file, with blobs beside it. */
export function openStorage(data: string, options: OpenOptions & VacuumOptions & { ring?: RingCaps }) {
  const reserve = new Reserve(data)
  const db = new Database(data, reserve, options)
  const blobs = new Blobs(db, reserve)
  const vacuum = new Vacuum(db, reserve, options)
  const eraser = new Eraser(db, vacuum, options.warn)
  const agentFolder = (session: string) => resolve(data, 'agent-files', session)
  eraser.include((_, id) => blobs.removeAll(id))
  eraser.include((_, id) => rm(agentFolder(id), { recursive: true, force: true }))
  const ring = options.ring ?? { events: DEFAULTS.ringEvents, bytes: DEFAULTS.ringBytes }
  const rings = new Rings(ring)
  return {
    commit: logWriter(db, blobs, rings),
    log: new SqliteLog(db, blobs, rings),
    sessions: sessionRows(db),
    blobs,
    ring,
    reserve,
    agentFolder,
    renameMachine: (from: string, to: string) => renameMachine(db, from, to),
    diskUse: () => diskUse(db),
    eraser,
    devices: deviceStore(db),
    keyValues: <Value>(topic: string) => keyValueStore<Value>(db, topic),
    close: () => {
      reserve.close()
      eraser.close()
      vacuum.close()
      db.close()
    },
  } satisfies Storage
}
