import { linkSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { unlessDamaged } from '../../../../lib/node/disk-errors.ts'
import { moveAll, prepareOldCopy } from '../old-copies.ts'
import { missingFiles, reading, verifyDatabase, type Contents } from './inspect.ts'
import { salvage, type Salvaged } from './salvage.ts'

const DATABASE = 'holdfast.db'

/** `oldCopy` is where the damaged database is now. There is none if the database was sound. */
export type Repaired = Salvaged & Contents & { oldCopy?: string }

/** The folder has a database at every moment, or the next start would make an empty one. */
function putInPlace(draft: string, data: string) {
  verifyDatabase(draft)
  const oldCopy = prepareOldCopy(data, 'repair')
  mkdirSync(oldCopy, { mode: 0o700 })
  linkSync(join(data, DATABASE), join(oldCopy, DATABASE))
  moveAll([`${DATABASE}-wal`, `${DATABASE}-shm`], data, oldCopy)
  renameSync(join(draft, DATABASE), join(data, DATABASE))
  return oldCopy
}

/** For the holder of the folder's lock. It builds the new database in `draft`. */
export function repairData(data: string, draft: string): Repaired {
  const salvaged = unlessDamaged(() => reading(data, (db) => salvage(db, join(draft, DATABASE))))
  if (!salvaged)
    throw new Error(`The start of ${join(data, DATABASE)} is damaged, so nothing in it can be found. Restore a backup.`)
  const lost = salvaged.losses.length + salvaged.lostSessions + salvaged.tables.length
  const isSound = lost === 0 && unlessDamaged(() => verifyDatabase(data)) !== undefined
  const oldCopy = isSound ? undefined : putInPlace(draft, data)
  return { ...salvaged, oldCopy, missingFiles: missingFiles(data) }
}
