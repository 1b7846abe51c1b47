import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import type { Device } from '../../schemas/access.ts'
import { count } from '../../lib/display/format.ts'
import { safeText } from '../../lib/safe-text.ts'
import {
  backUpData,
  KEEP_OLD_COPY_DAYS,
  lockFolder,
  restoreData,
  verifyDatabase,
} from '../../plugins/transcript-storage/index.ts'
import { keeperRunner } from '../keeper/link/runner.ts'
import { withDraftFolder } from './draft-folder.ts'
import { note, print } from './output.ts'
import { confirm, interactive } from './prompts.ts'
import { dataFolder, storageFolder, type Flags } from './settings.ts'

function noteMissing(files: string[]) {
  for (const path of files) note(`${path} is missing or cut short.`)
}

export async function backup(folder: string, flags: Flags) {
  const data = dataFolder(flags)
  const target = storageFolder(folder)
  if (existsSync(target)) throw new Error(`${target} exists. Name a new folder for the backup.`)
  await withDraftFolder(target, (draft) => {
    const { sessions, missingFiles } = backUpData(data, draft)
    renameSync(draft, target)
    noteMissing(missingFiles)
    print(safeText(`Backed up ${count(sessions, 'session')} to ${target}`))
  })
}

/** For when the database that knew today's devices is lost. A script cannot be asked, and may need its own token. */
async function keepDevices(devices: Device[]) {
  const names = devices.map(({ name }) => name).join(', ')
  note(`These were paired when the backup was made, and may have been revoked since: ${names}.`)
  if (interactive()) return confirm('Keep them paired?')
  note('They stay paired. `holdfast devices revoke` removes one.')
  return true
}

export async function restore(folder: string, flags: Flags) {
  const data = dataFolder(flags)
  const from = storageFolder(folder)
  async function beforeSwap() {
    // The keepers' output leads on from the log that is being replaced.
    await keeperRunner({ data, agents: [], env: {} }).sweep(new Set())
    // A listener makes a signal wait, so that it cannot leave half of each.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => {})
  }

  verifyDatabase(from)
  const unlock = lockFolder(data)
  await withDraftFolder(join(data, 'restore'), async (draft) => {
    const { sessions, missingFiles, oldCopy } = await restoreData(from, data, draft, { keepDevices, beforeSwap })
    noteMissing(missingFiles)
    const kept = oldCopy ? ` What was there before is kept for ${KEEP_OLD_COPY_DAYS} days in ${oldCopy}` : ''
    print(safeText(`Restored ${count(sessions, 'session')}.${kept}`))
  }).finally(unlock)
}
