// Rewrites the database that its argument names. A process, because only killing one interrupts SQLite at once.
import { DatabaseSync } from '@photostructure/sqlite'
import { writeSync } from 'node:fs'
import { isMainThread, Worker, workerData } from 'node:worker_threads'

if (isMainThread) {
  // It holds the write lock, so it must not outlive the server.
  process.stdin.on('close', () => process.kill(process.pid, 'SIGKILL')).resume()
  new Worker(new URL(import.meta.url), { workerData: process.argv[2] }).on('exit', (code) => process.exit(code))
} else {
  const db = new DatabaseSync(workerData as string)
  db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0; VACUUM')
  writeSync(1, 'committed\n')
  // The first does the long part, which blocks no write.
  db.exec('PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)')
  db.close()
}
