// Looks into a folder in which a running server makes and removes files meanwhile.
import { spawnSync } from 'node:child_process'
import { lstatSync, readdirSync } from 'node:fs'
import { join } from 'node:path'

/** A folder and everything below it, each as `{ path, stats }`. What goes away while it is read is left out. */
export function entriesIn(path) {
  try {
    const stats = lstatSync(path)
    const below = stats.isDirectory() ? readdirSync(path).flatMap((name) => entriesIn(join(path, name))) : []
    return [{ path, stats }, ...below]
  } catch (error) {
    if (error.code === 'ENOENT') return []
    throw error
  }
}

export const filesIn = (folder) => entriesIn(folder).filter(({ stats }) => stats.isFile())

export const bytesOf = (files) => files.reduce((sum, { stats }) => sum + stats.size, 0)

/** In another process: closing a database's file in this one would drop SQLite's locks. */
export function filesWith(folder, text) {
  const { stdout, error } = spawnSync('grep', ['-rlF', '-e', text, folder], { encoding: 'utf8' })
  if (error) throw error
  return stdout.split('\n').filter(Boolean)
}
