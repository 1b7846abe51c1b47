import fs from 'node:fs'
import { DatabaseSync } from '@photostructure/sqlite'
import { openSnapshots } from '#plugins/checkpoints/snapshots/index.js'
import { tempFolder } from '../support/folders.js'
import { bareEnv } from '../support/server.js'

export const OWNER = 'session'

/** A path with one character for each byte, as the system takes it. */
export const raw = (...parts) => Buffer.from(parts.join('/'), 'latin1')

/** Everything in a folder but `.git`, by path: its mode and its content, or what `describe` makes of its status. */
export function contents(root, describe, prefix = '', found = {}) {
  for (const name of fs.readdirSync(raw(root, prefix), 'latin1').sort()) {
    if (name === '.git') continue
    const [path, file] = [prefix + name, raw(root, prefix + name)]
    const stats = fs.lstatSync(file, { bigint: true })
    const mode = (stats.mode & 0o7777n).toString(8)
    if (stats.isSymbolicLink()) found[path] = `link ${fs.readlinkSync(file, 'latin1')}`
    else if (stats.isFile()) found[path] = `file ${mode} ${fs.readFileSync(file, 'latin1')}`
    else found[path] = `${stats.isDirectory() ? 'folder' : 'special'} ${mode}`
    if (describe) found[path] = describe(stats)
    if (stats.isDirectory()) contents(root, describe, `${path}/`, found)
  }
  return found
}

/** Changes whenever a path is written, replaced or given a mode. */
export const stamps = (root) => contents(root, ({ ino, mtimeNs, ctimeNs }) => `${ino} ${mtimeNs} ${ctimeNs}`)

/** How many files and folders a data folder's snapshots hold. */
export function storedObjects(data) {
  const db = new DatabaseSync(`${data}/checkpoints/snapshots.db`, { timeout: 5000 })
  const { count } = db.prepare('SELECT count(*) AS count FROM contents').get()
  db.close()
  return count
}

export function open(t, { data = tempFolder(), env = bareEnv(), limits } = {}) {
  const snapshots = openSnapshots({ data, env, limits: { freeBytes: 0, ...limits } })
  t.teardown(() => snapshots.close())
  /** Runs `work` between two snapshots. */
  const turn = async (folder, work, owner = OWNER) => {
    const before = (await snapshots.take(owner, folder)).id
    await work()
    return { before, after: (await snapshots.take(owner, folder)).id }
  }
  const changed = async ({ before, after }) =>
    (await snapshots.compare(before, after)).map(
      (change) => `${change.path}: ${change.before?.kind ?? 'none'} > ${change.after?.kind ?? 'none'}`,
    )
  return { ...snapshots, data, turn, changed }
}
