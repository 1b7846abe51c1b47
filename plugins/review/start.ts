import { existsSync } from 'node:fs'
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { RawPath } from '../../lib/node/own-files.ts'
import { onDisk, type DiskFile } from './folder.ts'
import { allowance } from './limits.ts'
import type { Repository } from './repository.ts'

/** A file as it was at the start. `copy` names the file that has its content, if it was small enough. */
type Saved = Omit<DiskFile, 'read'> & { copy?: string }

/** A folder at the start of a session: a commit, and how the folder differed from it. Null is a deleted file. */
export interface Start {
  head?: string
  uncommitted: [RawPath, Saved | null][]
}

const RECORD = 'start.json'

/** Writes only to `store`, so the repository is left as it was. */
export async function recordStart(repository: Repository, store: string) {
  const { head, uncommitted } = await repository.status()
  const start: Start = { head, uncommitted: [] }
  const fits = allowance()
  await mkdir(store, { recursive: true, mode: 0o700 })
  for (const [path, { mode }] of uncommitted) {
    const file = await onDisk(repository, path)
    const content = file && fits(file.bytes) ? await file.read() : undefined
    const copy = content && String(start.uncommitted.length)
    if (copy) await writeFile(join(store, copy), content, { mode: 0o600 })
    const saved = file && { bytes: file.bytes, stamp: file.stamp, mode: mode ?? file.mode, copy }
    start.uncommitted.push([path, saved ?? null])
  }
  await writeFile(join(store, 'new'), JSON.stringify(start), { mode: 0o600 })
  await rename(join(store, 'new'), join(store, RECORD))
}

/** Copies without their record are of no use. */
export const hasStart = (store: string) => existsSync(join(store, RECORD))

export const readStart = (store: string): Promise<Start | undefined> =>
  readFile(join(store, RECORD), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined)
