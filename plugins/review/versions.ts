// The two sides of each changed file, wherever they are kept: in a checkpoint, in a commit or on disk.
import type { UncomparedPath } from '../../schemas/review.ts'
import { shownPath, type RawPath } from '../../lib/node/raw-path.ts'
import { allowance, fewAtOnce, MAX_LISTED_FILES } from './limits.ts'

/** One file at one time. */
export interface Version {
  /** As git writes it, or with all of a checkpoint's permission bits. */
  mode: string
  bytes?: number
  /** Where it is, if in a commit. */
  blob?: { id: string; repository: BlobSource }
  /** Otherwise, how to get it. */
  read?(): Promise<Buffer | undefined>
  content?: Buffer
  omitted?: 'too_large' | 'unavailable'
}

export interface BlobSource {
  sizes(ids: string[]): Promise<Map<string, number>>
  read(sizes: Map<string, number>): Promise<Map<string, Buffer>>
}

export interface Pair {
  path: RawPath
  before?: Version
  after?: Version
}

/** What may have changed between two moments. No content has been read yet. */
export interface Candidates {
  paths: RawPath[]
  /** Undefined if it turns out to be unchanged. */
  pairAt: (path: RawPath) => Promise<Pair | undefined>
  leftOut: UncomparedPath[]
  /** The commits that were checked out. `merging` is one whose merge is not committed yet. */
  heads?: { from?: string; to?: string; merging?: string }
}

export const uncompared = (path: RawPath, reason: string): UncomparedPath => ({ path: shownPath(path), reason })

/** Gives each version its content, or the reason why it has none. */
export async function load(versions: Version[]) {
  const sources = new Map<BlobSource, Version[]>()
  for (const version of versions) {
    const source = version.blob?.repository
    if (source && !sources.get(source)?.push(version)) sources.set(source, [version])
  }
  const idOf = ({ blob }: Version) => blob?.id ?? ''
  for (const [source, held] of sources) {
    const sizes = await source.sizes(held.map(idOf))
    for (const version of held) version.bytes = sizes.get(idOf(version))
  }
  const fits = allowance()
  for (const version of versions) {
    if (version.bytes === undefined) version.omitted ??= 'unavailable'
    else if (!version.omitted && !fits(version.bytes)) version.omitted = 'too_large'
  }
  const wanted = (all: Version[]) => all.filter(({ omitted }) => !omitted)
  for (const [source, held] of sources) {
    const blobs = await source.read(new Map(wanted(held).map((version) => [idOf(version), version.bytes ?? 0])))
    for (const version of wanted(held)) version.content = blobs.get(idOf(version))
  }
  await fewAtOnce.map(wanted(versions), async (version) => {
    version.content ??= await version.read?.()
    if (!version.content) version.omitted = 'unavailable'
  })
}

export const differs = ({ before, after }: Pair) =>
  Boolean(before || after) &&
  (before?.mode !== after?.mode || !(before?.content && after?.content?.equals(before.content)))

/** Both versions of the candidates that differ, or of those in `only`, as far as the list's limit. */
export async function loadPairs({ paths, pairAt }: Candidates, only?: string[]) {
  const left = paths.filter((path) => !only || only.includes(shownPath(path))).sort()
  const pairs: Pair[] = []
  while (left.length > 0 && pairs.length < MAX_LISTED_FILES) {
    const found = await fewAtOnce.map(left.splice(0, MAX_LISTED_FILES - pairs.length), pairAt)
    pairs.push(...found.filter((pair) => pair !== undefined))
  }
  const side = (name: 'before' | 'after') => pairs.flatMap((pair) => pair[name] ?? [])
  await Promise.all([load(side('before')), load(side('after'))])
  return { pairs: pairs.filter(differs), more: left.length }
}
