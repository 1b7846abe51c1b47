// A tree lists one folder: a version for each name. A long list is stored in parts, chosen by name, so that a change to
// one file among thousands stores one part anew.
import type { RawPath } from '../../../lib/node/raw-path.ts'
import type { Store } from './store.ts'
import type { Change, LeftOut, Version } from './types.ts'

export type Entries = Map<RawPath, Version>
export type Held = Exclude<Version, { kind: 'left_out' }>
type Tree = { entries: [RawPath, Version][] } | { parts: string[] }

const MAX_UNSPLIT = 256
const PARTS = 64

export const folderOf = (hash: string, mode = 0): Held => ({ kind: 'folder', mode, size: 0, hash })
export const childPath = (parent: RawPath, name: RawPath) => (parent ? `${parent}/${name}` : name)

function partOf(name: RawPath) {
  let sum = 0
  for (let at = 0; at < name.length; at++) sum = (sum * 31 + name.charCodeAt(at)) % 65_521
  return sum % PARTS
}

export function writeTree(store: Store, all: Iterable<[RawPath, Version]>): string {
  const put = (tree: Tree, children: string[]) => store.put(Buffer.from(JSON.stringify(tree)), children)
  const putEntries = (entries: [RawPath, Version][]) =>
    put(
      { entries },
      entries.flatMap(([, version]) => (version.kind === 'left_out' ? [] : version.hash)),
    )
  const sorted = [...all].sort(([a], [b]) => (a < b ? -1 : 1))
  if (sorted.length <= MAX_UNSPLIT) return putEntries(sorted)
  const groups = Array.from({ length: PARTS }, (): [RawPath, Version][] => [])
  for (const entry of sorted) groups[partOf(entry[0])]?.push(entry)
  const parts = groups.map(putEntries)
  return put({ parts }, parts)
}

const load = (store: Store, hash: string) => JSON.parse(store.read(hash, true).toString()) as Tree
const loadFolder = (store: Store, version?: Version): Tree =>
  version?.kind === 'folder' ? load(store, version.hash) : { entries: [] }

/** `wanted` picks among the parts, if the tree has any. */
function entriesOf(store: Store, tree: Tree, wanted = (_hash: string, _part: number) => true): Entries {
  if ('entries' in tree) return new Map(tree.entries)
  return new Map(tree.parts.filter(wanted).flatMap((part) => [...entriesOf(store, load(store, part))]))
}

/** Empty for anything but a folder. */
export const readTree = (store: Store, version?: Version) => entriesOf(store, loadFolder(store, version))

/** What is at a path. Under something that was left out, that is the answer. */
export function lookUp(store: Store, tree: string, path: RawPath): Version | undefined {
  let version: Version | undefined = folderOf(tree)
  for (const name of path.split('/')) {
    if (version?.kind === 'left_out') break
    version = entriesOf(store, loadFolder(store, version), (_, part) => part === partOf(name)).get(name)
  }
  return version
}

/** Whether two versions are alike, apart from what is in a folder. */
export function same(a?: Version, b?: Version): boolean {
  if (!a || !b) return a === b
  if (a.kind === 'left_out' || b.kind === 'left_out') {
    return a.kind === 'left_out' && b.kind === 'left_out' && a.size === b.size && a.modifiedAt === b.modifiedAt
  }
  return a.kind === b.kind && a.mode === b.mode && (a.kind === 'folder' || a.hash === b.hash)
}

/** The names whose versions or contents differ between two folders. */
export function* differing(store: Store, before?: Version, after?: Version) {
  const [from, to] = [loadFolder(store, before), loadFolder(store, after)]
  const notIn = (other: Tree) => (hash: string, part: number) => !('parts' in other) || other.parts[part] !== hash
  const [old, next] = [entriesOf(store, from, notIn(to)), entriesOf(store, to, notIn(from))]
  for (const name of [...new Set([...old.keys(), ...next.keys()])].sort()) {
    const [a, b] = [old.get(name), next.get(name)]
    if (!same(a, b) || (a?.kind === 'folder' && b?.kind === 'folder' && a.hash !== b.hash)) yield [name, a, b] as const
  }
}

/** All that is left out under a folder. */
export function* leftOutIn(store: Store, folder: Version, parent: RawPath = ''): Generator<LeftOut> {
  for (const [name, version] of readTree(store, folder)) {
    if (version.kind === 'left_out') yield { path: childPath(parent, name), reason: version.reason }
    else if (version.kind === 'folder') yield* leftOutIn(store, version, childPath(parent, name))
  }
}

const isOwn = (version?: Version) => version?.kind === 'left_out' && version.reason === 'own_file'

/** Every change, a folder before its contents. Nothing is known, and so nothing is said, under what was left out. */
export function* changes(store: Store, from?: Version, to?: Version, parent: RawPath = ''): Generator<Change> {
  for (const [name, before, after] of differing(store, from, to)) {
    const path = childPath(parent, name)
    if (isOwn(before) || isOwn(after)) continue
    if (!same(before, after)) yield { path, ...(before && { before }), ...(after && { after }) }
    if (before?.kind !== 'left_out' && after?.kind !== 'left_out') yield* changes(store, before, after, path)
  }
}
