// The ids of revoked devices, one to a line. They are kept beside the database, so that they outlast its loss.
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const fileIn = (data: string) => join(data, 'revoked-devices')

export const revokedIn = (data: string) =>
  existsSync(fileIn(data)) ? readFileSync(fileIn(data), 'utf8').split('\n').filter(Boolean) : []

export function recordRevoked(data: string, ids: string[]) {
  const known = revokedIn(data)
  // Each starts its own line, in case a full disk has cut the last one short.
  const lines = ids.filter((id) => !known.includes(id)).map((id) => `\n${id}`)
  if (lines.length > 0) appendFileSync(fileIn(data), lines.join(''), { mode: 0o600, flush: true })
}
