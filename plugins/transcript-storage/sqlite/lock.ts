import { DatabaseSync } from '@photostructure/sqlite'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../../../lib/refusal.ts'
import { isBusy } from '../../../lib/node/disk-errors.ts'

/** Locks the data folder for one server, and returns the unlock function. The system unlocks it if the process dies. */
export function lockFolder(data: string): () => void {
  const file = join(data, 'lock')
  mkdirSync(data, { recursive: true, mode: 0o700 })
  // Closing any descriptor of the file would drop a lock that this process already has.
  if (!existsSync(file)) writeFileSync(file, '', { mode: 0o600 })
  const lock = new DatabaseSync(file, { timeout: 200 })
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
  } catch (error) {
    lock.close()
    if (!isBusy(error)) throw error
    const message = `Another Holdfast server is using ${data}. Stop it first, or choose another folder with --data.`
    throw new Refusal(409, 'data_in_use', message)
  }
  return () => lock.close()
}

/** Whether a server, or a command such as `restore`, has the folder. */
export function isLocked(data: string): boolean {
  try {
    if (existsSync(join(data, 'lock'))) lockFolder(data)()
    return false
  } catch (error) {
    return error instanceof Refusal
  }
}
