import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Store } from '../../client/index.ts'

function unlessMissing<Value>(read: () => Value) {
  try {
    return read()
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

/** Other keys hold copies of what a server has, and are not worth a wait for the disk. */
const IRREPLACEABLE = /outbox\/|^login/

/** What the command line keeps in a data folder. */
export const storeIn = (data: string) => fileStore(join(data, 'client'))

/**
 * A private folder with a JSON file for each key; the command line sends no attachments, which would need more.
 * A file is replaced whole, so any number of processes can share the folder.
 */
export function fileStore(folder: string): Store {
  const fileOf = (key: string) => join(folder, `${encodeURIComponent(key)}.json`)
  return {
    get: async (key) => unlessMissing(() => JSON.parse(readFileSync(fileOf(key), 'utf8'))),
    async set(key, value) {
      const draft = `${fileOf(key)}.${process.pid}`
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      try {
        writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush: IRREPLACEABLE.test(key) })
        renameSync(draft, fileOf(key))
      } catch (error) {
        rmSync(draft, { force: true })
        throw error
      }
    },
    delete: async (key) => rmSync(fileOf(key), { force: true }),
    async keys(prefix) {
      const names = unlessMissing(() => readdirSync(folder)) ?? []
      const start = encodeURIComponent(prefix)
      return names
        .filter((name) => name.startsWith(start) && name.endsWith('.json'))
        .map((name) => decodeURIComponent(name.slice(0, -5)))
    },
  }
}
