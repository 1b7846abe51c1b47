import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/** The SQLite binding keeps a closed database's file open until its statements are collected as garbage. */
export async function collectClosedDatabases() {
  setFlagsFromString('--expose-gc')
  // The caller's own frames may still hold statements, and their finalizers run after the collection.
  await nextTurn()
  runInNewContext('gc()')
  await nextTurn()
}

/** Call it before moving or removing the file of a database that this process has closed, which Windows would refuse. */
export async function releaseClosedDatabases() {
  if (process.platform === 'win32') await collectClosedDatabases()
}
