import { existsSync, linkSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import {
  reading,
  verify,
  isDamage,
  unlessDamaged,
  lockFolder,
  missingBlobs,
  KEEP_OLD_COPY_DAYS,
  salvage,
  type Salvaged,
} from '../../plugins/transcript-storage/index.ts'
import { count } from '../display/format.ts'
import { withDraftFolder } from './draft-folder.ts'
import { print } from './output.ts'
import { dataFolder, type Flags } from './settings.ts'
import { safe } from './text/safe.ts'

const DATABASE = 'holdfast.db'

const TABLE_CONTENTS: Record<string, string> = {
  devices: 'paired devices, which must pair again',
  notes: 'trusted folders, remembered choices and notification settings',
  blobs: 'the list of attachments',
  receipts: 'the record of which commands have been run',
  source_keys: "the record of which of the agents' messages are stored",
  agent_ids: "the agents' own ids for sessions",
}

/** As in `3, 7 to 9`. */
const stretches = (positions: number[]) =>
  positions
    .map((pos, at) => (positions[at - 1] !== pos - 1 ? `, ${pos}` : positions[at + 1] === pos + 1 ? '' : ` to ${pos}`))
    .join('')
    .slice(2)

function lossesIn({ losses, lostSessions, tables }: Salvaged) {
  const ofSessions = losses.flatMap(({ session: { id, title }, events, rebuilt }) =>
    [
      events.length > 0 && `${count(events.length, 'event')} (${stretches(events)})`,
      rebuilt && 'its name, settings and queue',
    ].flatMap((what) => (what ? `${id} ${title}: ${what}` : [])),
  )
  return [
    ...ofSessions,
    ...(lostSessions > 0 ? [`All of ${count(lostSessions, 'session')}`] : []),
    ...tables.map((table) => `Part of: ${TABLE_CONTENTS[table] ?? table}`),
  ]
}

function salvageInto(draft: string, data: string) {
  try {
    return reading(data, (db) => salvage(db, join(draft, DATABASE)))
  } catch (error) {
    if (!isDamage(error)) throw error
    throw new Error(`The start of ${join(data, DATABASE)} is damaged, so nothing in it can be found. Restore a backup.`)
  }
}

/** The folder has a database at every moment, or the next start would make an empty one. Returns where the old one is. */
function putInPlace(draft: string, data: string) {
  const aside = join(data, `before-repair-${new Date().toISOString().replaceAll(':', '-')}`)
  mkdirSync(aside, { mode: 0o700 })
  rmSync(join(data, 'search'), { recursive: true, force: true })
  linkSync(join(data, DATABASE), join(aside, DATABASE))
  for (const name of [`${DATABASE}-wal`, `${DATABASE}-shm`])
    if (existsSync(join(data, name))) renameSync(join(data, name), join(aside, name))
  renameSync(join(draft, DATABASE), join(data, DATABASE))
  return aside
}

export async function repair(flags: Flags) {
  const data = dataFolder(flags)
  const unlock = lockFolder(data)
  await withDraftFolder(join(data, 'restore'), (draft) => {
    const salvaged = salvageInto(draft, data)
    const lost = lossesIn(salvaged)
    if (lost.length === 0 && unlessDamaged(() => verify(data)) !== undefined) print('The database is sound.')
    else {
      verify(draft)
      const aside = putInPlace(draft, data)
      print(`Saved ${count(salvaged.sessions, 'session')}. ${lost.length > 0 ? 'Lost:' : 'Nothing was lost.'}`)
      for (const line of lost) print(safe(`  ${line}`))
      print(safe(`The damaged database is kept for ${KEEP_OLD_COPY_DAYS} days in ${aside}`))
    }
    for (const { path } of missingBlobs(data)) print(safe(`${path} is missing. Copy it back from a backup.`))
  }).finally(unlock)
}
