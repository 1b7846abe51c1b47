import { join } from 'node:path'
import { count } from '../../lib/display/format.ts'
import { safeText } from '../../lib/safe-text.ts'
import { KEEP_OLD_COPY_DAYS, lockFolder, repairData, type Repaired } from '../../plugins/transcript-storage/index.ts'
import { withDraftFolder } from './draft-folder.ts'
import { print } from './output.ts'
import { dataFolder, type Flags } from './settings.ts'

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

function lossesIn({ losses, lostSessions, tables }: Repaired) {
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
