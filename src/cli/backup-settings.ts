// A backup is kept in more places than a data folder, so it never has the password of the fleet's database.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { note } from './output.ts'
import { readEditedText } from './settings-file.ts'
import { savedDatabase, saveSettings } from './settings.ts'

function withoutPassword(database: string) {
  const url = new URL(database)
  if (!url.password && !url.searchParams.has('password')) return database
  url.password = ''
  url.searchParams.delete('password')
  return url.href
}

/** Settings that cannot be read are no reason to have no backup, nor to keep a restore from replacing them. */
function databaseIn(folder: string) {
  try {
    return { url: savedDatabase(folder) }
  } catch {
    return undefined
  }
}

/** In settings with a mistake, nobody can tell where a password ends, so the rest of its string goes. */
function removeUrls(file: string) {
  const text = readEditedText(file)
  const cleared = text.replace(/postgres(ql)?:\/\/(\\.|[^"\n])*/gi, '')
  if (cleared === text) return
  // It may be a link to the file that is in use.
  rmSync(file)
  writeFileSync(file, cleared, { mode: 0o600, flush: true })
  note("settings.json has a mistake, so the whole URL of the fleet's database is left out.")
}

export async function removePassword(backup: string) {
  const database = databaseIn(backup)
  if (!database) return removeUrls(join(backup, 'settings.json'))
  const { url } = database
  if (!url || withoutPassword(url) === url) return
  await saveSettings(backup, { database: withoutPassword(url) })
  note("The password of the fleet's database is left out.")
}

/** Gives the copy of a backup the password that the data folder has for the same database, or says that it has none. */
export async function restorePassword(copy: string, data: string) {
  const [database, today] = [databaseIn(copy)?.url, databaseIn(data)?.url]
  if (!database || withoutPassword(database) !== database) return
  if (today && withoutPassword(today) === database) return saveSettings(copy, { database: today })
  const file = join(data, 'settings.json')
  note(`The backup has no password for the fleet's database. If it needs one, add it to "database" in ${file}.`)
}
