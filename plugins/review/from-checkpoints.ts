// Changes as checkpoints know them: from one snapshot to another, or to the folder as it is.
import { OwnFiles } from '../../lib/node/own-files.ts'
import { rawPath, shownPath, type RawPath } from '../../lib/node/raw-path.ts'
import type { UncomparedPath } from '../../schemas/review.ts'
import type { Checkpoints, FileChange } from '../checkpoints/index.ts'
import { onDisk } from './folder.ts'
import { sinceCommit } from './from-git.ts'
import { Repository } from './repository.ts'
import { uncompared, type Candidates, type Pair, type Version } from './versions.ts'

/** With no `after`, it ends now. */
export interface Span {
  before: string
  after?: string
}

/** A change to something that was left out shows only if it is a file, and its size or time tells. */
function isKnown({ before, after }: FileChange) {
  const sides = [before, after].filter((side) => side !== undefined)
  const leftOut = sides.filter((side) => side.kind === 'left_out')
  if (leftOut.some(({ modifiedAt }) => modifiedAt === undefined)) return false
  return leftOut.length !== 1 || before?.size !== after?.size
}

const isExecutable = ({ mode }: Version) => Boolean(Number.parseInt(mode, 8) & 0o100)

/**
 * A worktree that was made inside the folder, as Claude Code makes them, arrives with every file of the project.
 * What changed in it is what differs from the commit that it was made from.
 */
async function rebaseOnCheckout(pairs: Map<RawPath, Pair>, folder: string, inner: RawPath, env: NodeJS.ProcessEnv) {
  const repository = await Repository.open(`${folder}/${shownPath(inner)}`, env)
  const first = await repository.worktreeStart()
  if (!first) return
  const touched = new Set((await sinceCommit(repository, { commit: () => first })).paths)
  const checkedOut = await repository.between(undefined, first)
  const sizes = await repository.sizes([...checkedOut.values()].flatMap(({ after }) => after?.blob?.id ?? []))
  for (const [name, { after: before }] of checkedOut) {
    const path = `${inner}/${name}`
    const after = pairs.get(path)?.after
    if (!before) continue
    if (after && isExecutable(after) === isExecutable(before)) before.mode = after.mode
    if (touched.has(name) || (after && after.bytes !== sizes.get(before.blob?.id ?? ''))) {
      pairs.set(path, { path, before, after })
    } else pairs.delete(path)
  }
}

/** Naming what was left out takes a walk over the whole snapshot, so `brief` skips that. */
export async function betweenCheckpoints(
  snapshots: Checkpoints['snapshots'],
  span: Span,
  env: NodeJS.ProcessEnv,
  brief: boolean,
) {
  const { changes, leftOut, folder, heads } = await snapshots.describe(span.before, span.after, brief)
  const disk = { root: rawPath(folder), own: new OwnFiles() }

  function versionOf(path: RawPath, held: FileChange['before'], snapshot?: string): Version | undefined {
    if (!held || held.kind === 'folder') return undefined
    if (held.kind === 'left_out') return { mode: '', bytes: held.size, omitted: 'too_large' }
    async function read() {
      if (!snapshot) return (await onDisk(disk, path))?.read()
      const bytes = await snapshots.read(snapshot, path)
      return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    }
    return { mode: (held.mode | (held.kind === 'link' ? 0o120000 : 0o100000)).toString(8), bytes: held.size, read }
  }

  const pairs = new Map<RawPath, Pair>()
  const unknown = new Map<RawPath, string>(leftOut.map(({ path, reason }) => [path, reason]))
  for (const change of changes) {
    const { path } = change
    if (isKnown(change)) {
      const [before, after] = [versionOf(path, change.before, span.before), versionOf(path, change.after, span.after)]
      if (before || after) pairs.set(path, { path, before, after })
      unknown.delete(path)
    } else
      for (const side of [change.before, change.after]) if (side?.kind === 'left_out') unknown.set(path, side.reason)
  }
  for (const { path, before } of changes) {
    // If git cannot tell, as when the worktree is gone, its files stay listed as new.
    if (!before && path.endsWith('/.git')) await rebaseOnCheckout(pairs, folder, path.slice(0, -5), env).catch(() => {})
  }

  const named: UncomparedPath[] = []
  for (const [path, reason] of unknown) if (reason !== 'own_file') named.push(uncompared(path, reason))
  const candidates: Candidates = {
    paths: [...pairs.keys()],
    pairAt: async (path) => pairs.get(path),
    leftOut: named,
    heads,
  }
  return { candidates, folder }
}
