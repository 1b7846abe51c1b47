import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/**
 * Call it before moving or removing the file of a database that this process has closed. The SQLite binding keeps the
 * file open until its statements are collected as garbage, and Windows neither moves nor removes an open file.
 */
export async function releaseClosedDatabases() {
  if (process.platform !== 'win32') return
  setFlagsFromString('--expose-gc')
  // The caller's own frames may still hold statements, and their finalizers run after the collection.
  await nextTurn()
  runInNewContext('gc()')
  await nextTurn()
}
