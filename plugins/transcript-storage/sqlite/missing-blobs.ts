import { join } from 'node:path'
import { reading } from './backup.ts'
import { isIntact } from './blobs.ts'

/** The blobs whose files are gone or cut short. It may run beside a server. */
export function missingBlobs(data: string): { session: string; path: string }[] {
  const sql = 'SELECT s.id AS session, b.id AS blob, b.bytes FROM blobs b JOIN sessions s ON b.session = n'
  const rows: { session: string; blob: string; bytes: number }[] = reading(data, (db) => db.prepare(sql).all())
  return rows.flatMap(({ session, blob, bytes }) => {
    const path = join(data, 'blobs', session, blob)
    return isIntact(path, bytes) ? [] : { session, path }
  })
}
