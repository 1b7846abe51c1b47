import { Refusal } from '../refusal.ts'
import { messageOf } from '../text.ts'

/** When a read of several rows fails, the driver gives only SQLite's words for the cause. */
const CODES_BY_MESSAGE = new Map([
  ['database disk image is malformed', 'SQLITE_CORRUPT'],
  ['file is not a database', 'SQLITE_NOTADB'],
  ['database is locked', 'SQLITE_BUSY'],
  ['disk I/O error', 'SQLITE_IOERR'],
  ['database or disk is full', 'SQLITE_FULL'],
])

const causeOf = (error: unknown) => {
  const { sqliteCodeName, code, message } = error as Error & { sqliteCodeName?: string; code?: string }
  return sqliteCodeName ?? CODES_BY_MESSAGE.get(message) ?? code ?? ''
}

export const isDamage = (error: unknown) => /^(SQLITE_(CORRUPT|NOTADB)|storage_damaged)/.test(causeOf(error))
export const isTransient = (error: unknown) => /^SQLITE_(BUSY|IOERR|FULL|NOMEM|CANTOPEN)/.test(causeOf(error))
export const isBusy = (error: unknown) => causeOf(error).startsWith('SQLITE_BUSY')
export const isFull = (error: unknown) => /^(SQLITE_FULL|ENOSPC|EDQUOT|disk_full)$/.test(causeOf(error))

/** What `read` gives, or nothing if it meets damage. */
export function unlessDamaged<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (isDamage(error)) return undefined
    throw error
  }
}

export function damaged(file: string, cause?: unknown) {
  const message = `The database ${file} is damaged. Stop the server, then run \`holdfast repair\` or restore a backup.`
  return new Refusal(500, 'storage_damaged', message, { cause })
}

export const diskFull = (cause?: unknown) =>
  new Refusal(507, 'disk_full', "The server's disk is full. Work goes on when there is room.", { retry: true, cause })

export function writeFailed(cause: unknown): Refusal {
  if (cause instanceof Refusal) return cause
  if (isFull(cause)) return diskFull(cause)
  const message = `The server cannot write to its data folder (${messageOf(cause)}). Work goes on when it can.`
  return new Refusal(503, 'write_failed', message, { retry: true, cause })
}
