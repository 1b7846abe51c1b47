import { resolve } from 'node:path'
import { DEFAULTS } from '../../schemas/limits.ts'
import { Blobs } from './blobs.ts'
import { Database } from './database.ts'
import { Devices } from './devices.ts'
import { Eraser } from './eraser.ts'
import { LogReader } from './log-reader.ts'
import { logWriter } from './log-writer.ts'
import { notesOn } from './notes.ts'
import type { OpenOptions } from './open.ts'
import { Reserve } from './reserve.ts'
import type { RingCaps } from './ring.ts'
import { Rings } from './rings.ts'
import { Scrubber } from './scrubber.ts'
import { Sessions } from './sessions.ts'

/** Everything that Holdfast keeps. The interface is asynchronous and shows no SQL, so another database could back it. */
export function openStorage(data: string, options: OpenOptions & { ring?: RingCaps }) {
  const reserve = new Reserve(data)
  const db = new Database(data, reserve, options)
  const blobs = new Blobs(db, reserve)
  const scrubber = new Scrubber(db)
  const rings = new Rings(options.ring ?? { events: DEFAULTS.ringEvents, bytes: DEFAULTS.ringBytes })
  return {
    commit: logWriter(db, blobs, rings),
    log: new LogReader(db, blobs, rings),
    sessions: new Sessions(db),
    blobs,
    reserve,
    /** Where a session's agent may keep files. */
    agentFolder: (session: string) => resolve(data, 'agent-files', session),
    eraser: new Eraser(db, blobs, scrubber),
    devices: new Devices(db),
    notes: <Value>(topic: string) => notesOn<Value>(db, topic),
    close: () => {
      reserve.close()
      db.close()
      scrubber.close()
    },
  }
}

export type Storage = ReturnType<typeof openStorage>
