// Changes as git knows them: from a commit to the folder as it is.
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { RawPath } from '../../lib/node/raw-path.ts'
import { onDisk } from './folder.ts'
import type { Repository } from './repository.ts'
import { uncompared, type Candidates, type Version } from './versions.ts'

/** How a folder differed from its commit when a session of version 0.1 began. Null is a deleted file. */
type Copies = Map<RawPath, { bytes: number; mode: string; stamp: string; read: Version['read'] } | null>

/** The start that version 0.1 recorded in `store`, before there were checkpoints. */
export async function readOldStart(store: string): Promise<{ head?: string; copies: Copies } | undefined> {
  type Saved = { bytes: number; mode: string; stamp: string; copy?: string } | null
  const start = await readFile(join(store, 'start.json'), 'utf8')
    .then((text) => JSON.parse(text) as { head?: string; uncommitted: [RawPath, Saved][] })
    .catch(() => undefined)
  const withRead = (file: Saved) =>
    file && { ...file, read: async () => (file.copy ? readFile(join(store, file.copy)) : undefined) }
  return start && { head: start.head, copies: new Map(start.uncommitted.map(([path, file]) => [path, withRead(file)])) }
}

interface Since {
  /** Picks the commit to compare with, given the newest. Undefined stands for no commit. */
  commit(head?: string): Promise<string | undefined> | string | undefined
  copies?: Copies
  /** For a session's changes: when it began. Ignored files then count as not compared. */
  began?: number
}

export async function sinceCommit(repository: Repository, since: Since, only?: string[]): Promise<Candidates> {
  const { copies, began } = since
  const [{ head, uncommitted, ignored, nested }, submodules] = await Promise.all([
    repository.status(only),
    only ? [] : repository.submodules(),
  ])
  const from = await since.commit(head)
  const committed = await repository.between(from, head, only)
  const known = new Set([...committed.keys(), ...(copies?.keys() ?? []), ...uncommitted.keys()])
  const paths = [...known].filter((path) => !repository.hides(path))
  const rulesChanged = paths.some((path) => /(^|\/)\.gitignore$/.test(path))
  const leftOut = [
    ...[...nested, ...submodules].map((path) => uncompared(path, 'repository')),
    ...ignored.filter((path) => began || path === '.').map((path) => uncompared(path, 'ignored')),
  ]

  async function pairAt(path: RawPath) {
    const copy = copies?.get(path)
    const inCommit = committed.has(path) ? committed.get(path)?.before : uncommitted.get(path)?.committed
    const before = copy === undefined ? inCommit : (copy ?? undefined)
    // A committed file that git does not miss, yet is not on disk, is outside a sparse checkout.
    const clean = uncommitted.has(path) ? undefined : committed.get(path)?.after
    const file = await onDisk(repository, path)
    const after = file ? { ...file, mode: uncommitted.get(path)?.mode ?? clean?.mode ?? file.mode } : clean
    if (copy && copy.stamp === file?.stamp && copy.mode === after?.mode) return undefined
    // New to git but older than the session: it was ignored until now.
    if (rulesChanged && began && !before && file && file.changedAt < began) {
      return void leftOut.push(uncompared(path, 'ignored'))
    }
    return before || after ? { path, before, after } : undefined
  }

  return { paths, pairAt, leftOut, heads: began ? { from, to: head, merging: await repository.merging() } : undefined }
}
