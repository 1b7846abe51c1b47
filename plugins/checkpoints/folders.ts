import { lstat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { isWithin } from '../../lib/node/paths.ts'
import { rawPath, type RawPath } from '../../lib/node/raw-path.ts'
import type { Change } from './snapshots/index.ts'

/** Of real paths. A turn that begins asks this of every running turn, so the cheap test comes first. */
export const overlap = (a: string, b: string) =>
  (b.startsWith(a) && isWithin(a, b)) || (a.startsWith(b) && isWithin(b, a))

/** Whether a change is to more than a folder. */
export const isToFile = ({ before, after }: Change) => [before, after].some((side) => side && side.kind !== 'folder')

export const rawPathIn = (folder: string, path: RawPath) => `${rawPath(folder)}/${path}`

/** When a path last changed. For one that is gone, that is when the nearest folder above it did. */
async function changedAt(path: RawPath): Promise<number> {
  const stats = await lstat(Buffer.from(path, 'latin1')).catch(() => undefined)
  return stats?.ctimeMs ?? (dirname(path) === path ? Infinity : changedAt(dirname(path)))
}

/** The paths of those changes that were made after `time`. */
export async function changedAfter(folder: string, changes: Change[], time: number) {
  const paths: RawPath[] = []
  for (const { path } of changes) if ((await changedAt(rawPathIn(folder, path))) > time) paths.push(path)
  return paths
}
