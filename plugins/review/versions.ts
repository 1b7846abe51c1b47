import { mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { existsSync } from 'node:fs'
import type { RawPath } from '../../lib/node/own-files.ts'
import { onDisk, readable, type DiskFile } from './folder.ts'
import { allowance, fewAtOnce, MAX_LISTED_FILES } from './limits.ts'
import type { Blob, Repository } from './repository.ts'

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

const readStart = (store: string): Promise<Start | undefined> =>
  readFile(join(store, RECORD), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined)

/** One file at one time. It lies in a commit if it has an `id`, and on disk if it has `read`. */
export interface Version {
  mode: string
  id?: string
  bytes?: number
  stamp?: string
  read?(): Promise<Buffer | undefined>
  content?: Buffer
  omitted?: 'too_large' | 'unavailable'
}

export interface Pair {
  path: string
  before?: Version
  after?: Version
}

async function load(repository: Repository, versions: Version[]) {
  const ids = versions.flatMap(({ id }) => id ?? [])
  const sizes = ids.length > 0 ? await repository.sizes(ids) : undefined
  const wanted = new Map<string, number>()
  const files: Version[] = []
  const fits = allowance()
  for (const version of versions) {
    if (version.id) version.bytes = sizes?.get(version.id)
    if (version.bytes === undefined) continue
    if (!fits(version.bytes)) version.omitted = 'too_large'
    else if (version.id) wanted.set(version.id, version.bytes)
    else files.push(version)
  }
  await fewAtOnce.map(files, async (file) => (file.content = await file.read?.()))
  const blobs = wanted.size > 0 ? await repository.read(wanted) : undefined
  for (const version of versions.filter(({ omitted }) => !omitted)) {
    version.content ??= blobs?.get(version.id ?? '')
    if (!version.content) version.omitted = 'unavailable'
  }
}

const differs = ({ before, after }: Pair) =>
  before?.mode !== after?.mode || !(before?.content && after?.content?.equals(before.content))

/** Both versions of each file that differs from the start, or of those in `only`. */
export async function changedPairs(repository: Repository, store: string, began: number, only?: string[]) {
  const [start, { head, uncommitted }] = await Promise.all([readStart(store), repository.status(only)])
  const from = start ? start.head : head && (await repository.commitBefore(began, head))
  const committed = await repository.between(from, head, only)
  const saved = new Map(start?.uncommitted)

  function versionBefore(path: RawPath): Version | undefined {
    if (!saved.has(path)) return committed.has(path) ? committed.get(path)?.before : uncommitted.get(path)?.committed
    const file = saved.get(path) ?? undefined
    return file && { ...file, read: async () => (file.copy ? readFile(join(store, file.copy)) : undefined) }
  }

  async function versionNow(path: RawPath): Promise<Version | undefined> {
    // A committed file that git does not miss, yet is not on disk, is outside a sparse checkout.
    const clean: Blob | undefined = uncommitted.has(path) ? undefined : committed.get(path)?.after
    const file = await onDisk(repository, path)
    return file ? { ...file, mode: uncommitted.get(path)?.mode ?? clean?.mode ?? file.mode } : clean
  }

  async function pairAt(raw: RawPath): Promise<Pair[]> {
    const [before, after] = [versionBefore(raw), await versionNow(raw)]
    const untouched = before?.stamp && before.stamp === after?.stamp && before.mode === after.mode
    return (before || after) && !untouched ? [{ path: readable(raw), before, after }] : []
  }

  const known = new Set([...committed.keys(), ...saved.keys(), ...uncommitted.keys()])
  const left = [...known].filter((raw) => (!only || only.includes(readable(raw))) && !repository.hides(raw)).sort()
  const pairs: Pair[] = []
  while (left.length > 0 && pairs.length < MAX_LISTED_FILES) {
    pairs.push(...(await fewAtOnce.map(left.splice(0, MAX_LISTED_FILES - pairs.length), pairAt)).flat())
  }
  const side = (name: 'before' | 'after') => pairs.flatMap((pair) => pair[name] ?? [])
  await Promise.all([load(repository, side('before')), load(repository, side('after'))])
  return { pairs: pairs.filter(differs), more: left.length, exact: !!start }
}
