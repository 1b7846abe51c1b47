// The commands that copy or rebuild a data folder: backup, restore and repair.
import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import type { Device } from '../../schemas/access.ts'
import { count } from '../../lib/display/format.ts'
import { releaseClosedDatabases } from '../../lib/node/closed-databases.ts'
import { safeText } from '../../lib/safe-text.ts'
import { copySnapshots } from '../../plugins/checkpoints/index.ts'
import {
  backUpData,
  KEEP_OLD_COPY_DAYS,
  lockFolder,
  repairData,
  restoreData,
  verifyDatabase,
  type Repaired,
} from '../../plugins/transcript-storage/index.ts'
import { keeperRunner } from '../keeper/link/runner.ts'
import { removePassword, restorePassword } from './backup-settings.ts'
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
  await withDraftFolder(target, async (draft) => {
    const { sessions, missingFiles } = backUpData(data, draft)
    await removePassword(draft)
    copySnapshots(data, draft)
    await releaseClosedDatabases()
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
  async function beforeSwap(draft: string) {
    await restorePassword(draft, data)
    copySnapshots(from, draft)
    // Ends the keepers, since their output continues the log that is being replaced.
    await keeperRunner({ data, agents: [], env: {} }).sweep(new Set())
    // Ignores signals during the swap, which would otherwise leave a mix of old and new data.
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

const TABLE_CONTENTS: Record<string, string> = {
  devices: 'paired devices, which must pair again',
  notes: 'trusted folders, remembered choices and notification settings',
  blobs: 'the list of attachments',
  receipts: 'the record of which commands have been run',
  source_keys: "the record of which of the agents' messages are stored",
  agent_ids: "the agents' own ids for sessions",
}

/** As in `3, 7 to 9`. */
const ranges = (positions: number[]) =>
  positions
    .map((pos, at) => (positions[at - 1] !== pos - 1 ? `, ${pos}` : positions[at + 1] === pos + 1 ? '' : ` to ${pos}`))
    .join('')
    .slice(2)

function lossesIn({ losses, lostSessions, tables }: Repaired) {
  const ofSessions = losses.flatMap(({ session: { id, title }, events, rebuilt }) =>
    [
      events.length > 0 && `${count(events.length, 'event')} (${ranges(events)})`,
      rebuilt && 'its name, settings and queue',
    ].flatMap((what) => (what ? `${id} ${title}: ${what}` : [])),
  )
  return [
    ...ofSessions,
    ...(lostSessions > 0 ? [`All of ${count(lostSessions, 'session')}`] : []),
    ...tables.map((table) => `Part of: ${TABLE_CONTENTS[table] ?? table}`),
  ]
}

export async function repair(flags: Flags) {
  const data = dataFolder(flags)
  const unlock = lockFolder(data)
  const repaired = await withDraftFolder(join(data, 'restore'), (draft) => repairData(data, draft)).finally(unlock)
  if (repaired.oldCopy) {
    const lost = lossesIn(repaired)
    print(`Saved ${count(repaired.sessions, 'session')}. ${lost.length > 0 ? 'Lost:' : 'Nothing was lost.'}`)
    for (const line of lost) print(safeText(`  ${line}`))
    print(safeText(`The damaged database is kept for ${KEEP_OLD_COPY_DAYS} days in ${repaired.oldCopy}`))
  } else print('The database is sound.')
  for (const path of repaired.missingFiles) print(safeText(`${path} is missing. Copy it back from a backup.`))
}
