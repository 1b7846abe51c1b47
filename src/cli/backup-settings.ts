// A backup is kept in more places than a data folder, so it never has the password of the fleet's database.
import { join } from 'node:path'
import { note } from './output.ts'
import { savedDatabase, saveSettings } from './settings.ts'

function withoutPassword(database: string) {
  const url = new URL(database)
  if (!url.password && !url.searchParams.has('password')) return database
  url.password = ''
  url.searchParams.delete('password')
  return url.href
}

/** Settings that cannot be read are no reason to have no backup, nor to keep a restore from replacing them. */
function databaseIn(folder: string, onError?: () => void) {
  try {
    return savedDatabase(folder)
  } catch {
    onError?.()
    return undefined
  }
}

export async function removePassword(backup: string) {
  const database = databaseIn(backup, () =>
    note('settings.json has a mistake, so it is copied as it is, with any password that it holds.'),
  )
  if (!database || withoutPassword(database) === database) return
  await saveSettings(backup, { database: withoutPassword(database) })
  note("The password of the fleet's database is left out.")
}

/** Gives the copy of a backup the password that the data folder has for the same database, or says that it has none. */
export async function restorePassword(copy: string, data: string) {
  const [database, today] = [databaseIn(copy), databaseIn(data)]
  if (!database || withoutPassword(database) !== database) return
  if (today && withoutPassword(today) === database) return saveSettings(copy, { database: today })
  const file = join(data, 'settings.json')
  note(`The backup has no password for the fleet's database. If it needs one, add it to "database" in ${file}.`)
}
