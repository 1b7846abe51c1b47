import { closeSync, fstatSync, ftruncateSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs'
import type { KeeperRecord } from '../../schemas/keeper.ts'

const MAX_LOG_BYTES = 256 * 1024
const LOG_TAIL_BYTES = 4096

/** Everything that one keeper has on disk, given the path of its record. */
export function keeperFiles(record: string) {
  const beside = (extension: string) => record.replace(/json$/, extension)
  return {
    record,
    socket: beside('sock'),
    journal: beside('journal'),
    log: beside('log'),
    spared: beside('spared'),
    reserve: beside('reserve'),
  }
}
export type KeeperFiles = ReturnType<typeof keeperFiles>

export const readRecord = (files: KeeperFiles) => JSON.parse(readFileSync(files.record, 'utf8')) as KeeperRecord

/** Returns the end of a keeper's stderr, and cuts the file down to that if it has grown large. */
export function trimLog(files: KeeperFiles): string {
  let file
  try {
    file = openSync(files.log, 'r+')
    const { size } = fstatSync(file)
    const tail = Buffer.alloc(Math.min(size, LOG_TAIL_BYTES))
    readSync(file, tail, { position: size - tail.length })
    if (size > MAX_LOG_BYTES) {
      ftruncateSync(file)
      writeFileSync(file, tail)
    }
    return tail.toString().trim()
  } catch {
    // The log is only a courtesy.
    return ''
  } finally {
    if (file !== undefined) closeSync(file)
  }
}
