// Keeps the password of the fleet's database from agents, which inherit variables and can list processes.
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs'
import { variableOf, type Settings } from './settings.ts'

/** The place of `env_start` in /proc/PID/stat, counted from the field after the program's name. */
const ENV_START = 47

/** On Linux, `ps e` goes on showing what a process was started with, until that memory is overwritten. */
function removeVariable(name: string) {
  if (process.env[name] === undefined) return
  delete process.env[name]
  try {
    const found = new RegExp(`(?<=^|\0)${name}=[^\0]*`).exec(readFileSync('/proc/self/environ', 'latin1'))
    const start = Number(readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)!.split(' ')[ENV_START])
    if (!found || !start) return
    const memory = openSync('/proc/self/mem', 'r+')
    writeSync(memory, Buffer.alloc(found[0].length), 0, found[0].length, start + found.index)
    closeSync(memory)
  } catch {
    // Other systems have no such files.
  }
}

/** Takes it out of this process's variables and arguments. The settings that are returned still have it. */
export function hideDatabasePassword(settings: Settings): Settings {
  const { database } = settings
  removeVariable(variableOf('database'))
  if (!database) return settings
  if (process.argv.some((word) => word.includes(database)))
    process.title = process.argv.map((word) => word.replace(database, '…')).join(' ')

  // The driver would log in with PGPASSWORD if the URL has none.
  const url = new URL(database)
  const { PGPASSWORD } = process.env
  if (!PGPASSWORD || url.password || url.searchParams.has('password')) return settings
  removeVariable('PGPASSWORD')
  url.searchParams.set('password', PGPASSWORD)
  return { ...settings, database: url.href }
}
