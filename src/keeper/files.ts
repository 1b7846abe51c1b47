import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { KeeperRecord } from '../../schemas/keeper.ts'

const MAX_LOG_BYTES = 256 * 1024
const LOG_TAIL_BYTES = 4096
/** macOS allows 103 bytes and Linux 107. A longer path is silently cut. */
const MAX_SOCKET_PATH_BYTES = 100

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

export const readRecord = (files: KeeperFiles) => JSON.parse(fs.readFileSync(files.record, 'utf8')) as KeeperRecord

/** Returns the end of a keeper's stderr, and cuts the file down to that if it has grown large. */
export function trimLog(files: KeeperFiles): string {
  let file
  try {
    file = fs.openSync(files.log, 'r+')
    const { size } = fs.fstatSync(file)
    const tail = Buffer.alloc(Math.min(size, LOG_TAIL_BYTES))
    fs.readSync(file, tail, { position: size - tail.length })
    if (size > MAX_LOG_BYTES) {
      fs.ftruncateSync(file)
      fs.writeFileSync(file, tail)
    }
    return tail.toString().trim()
  } catch {
    // A log that cannot be read must not hide the failure that it would have explained.
    return ''
  } finally {
    if (file !== undefined) fs.closeSync(file)
  }
}

/**
 * Calls `use` with a name for the socket that is short enough to bind or connect to, which Node does at once.
 * The socket itself stays in the private data folder, where no cleaner of temporary files removes it.
 */
export function withShortAddress<Result>(address: string, use: (address: string) => Result): Result {
  if (Buffer.byteLength(address) <= MAX_SOCKET_PATH_BYTES) return use(address)
  // Not tmpdir(), which can be too long itself.
  const shortcut = fs.mkdtempSync('/tmp/holdfast-')
  try {
    fs.symlinkSync(dirname(address), join(shortcut, 'to'))
    return use(join(shortcut, 'to', basename(address)))
  } finally {
    fs.rmSync(shortcut, { recursive: true })
  }
}
