// Takes other people's work out of a list of changes. A merge, pull or rebase brings commits that were not made in
// this checkout. What they changed is added to each file's earlier side, so that only the rest differs.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Repository } from './repository.ts'
import { inScratch, type Scratch } from './scratch.ts'
import { normalize } from './text.ts'
import { load, type Candidates, type Pair, type Version } from './versions.ts'

/** What the reflog says when a commit is made, as against checked out or fast-forwarded to. */
const MADE_HERE =
  /^(commit|cherry-pick|revert|am)\b[^:]*:|^[^:]*\((pick|continue|reword|squash|fixup|edit|merge)\):|^[^:]*: Merge made/

/** Each run of commits from elsewhere, as the commits on either side of it, the oldest first. */
async function incoming(repository: Repository, from: string, to: string, merging?: string) {
  const reflog = await repository.reflog()
  // Without a reflog that covers both, the session's own commits would pass for other people's.
  if (![from, to].every((head) => reflog.some(({ id }) => id === head))) return []
  const foreign = await repository.parents([to, merging ?? to], from)
  for (const { id, subject } of reflog) if (MADE_HERE.test(subject)) foreign.delete(id)
  const inner = new Set([...foreign.values()].flat())
  const runs: [base: string, tip: string][] = []
  for (const tip of [...foreign.keys()].filter((id) => !inner.has(id)).reverse()) {
    const reached = new Set([tip])
    for (const id of reached) for (const parent of foreign.get(id) ?? []) reached.add(parent)
    const base = await repository.mergeBase(tip, [from, ...[...reached].filter((id) => !foreign.has(id))])
    if (base) runs.push([base, tip])
  }
  return runs
}

/** Git may change line ends as it checks a file out. */
const textOf = async ({ content }: Version = { mode: '' }) => content && ((await normalize(content)) ?? content)

async function alike(a?: Version, b?: Version) {
  if (!a || !b) return a === b
  if (a.omitted || b.omitted) return a.bytes === b.bytes
  return Boolean((await textOf(a))?.equals((await textOf(b)) ?? Buffer.alloc(0)))
}

/** `ours` with the change from `base` to `theirs`. In a conflict it stays, so that the resolution shows. */
async function merged(scratch: Scratch, ours?: Version, base?: Version, theirs?: Version) {
  if (await alike(ours, base)) return theirs
  const texts = await Promise.all([ours, base, theirs].map((version) => textOf(version)))
  if (!ours || !texts.every((text) => text !== undefined)) return ours
  const content = await inScratch(scratch, async (folder, git) => {
    await Promise.all(texts.map((text, index) => writeFile(join(folder, String(index)), text)))
    return git(['merge-file', '--stdout', '0', '1', '2']).catch(() => undefined)
  })
  return content ? { mode: ours.mode, bytes: content.length, content } : ours
}

/** The pairs that still differ. */
export async function withoutMerged(
  pairs: Pair[],
  heads: Candidates['heads'],
  repository: Repository,
  scratch: Scratch,
) {
  if (!heads?.from || !heads.to) return pairs
  const touched = new Set<Pair>()
  for (const [base, tip] of await incoming(repository, heads.from, heads.to, heads.merging)) {
    const upstream = await repository.between(base, tip)
    const affected = pairs.flatMap((pair) => (upstream.has(pair.path) ? { pair, ...upstream.get(pair.path) } : []))
    await Promise.all([
      load(affected.flatMap(({ before }) => before ?? [])),
      load(affected.flatMap(({ after }) => after ?? [])),
    ])
    for (const { pair, before, after } of affected) {
      pair.before = await merged(scratch, pair.before, before, after)
      touched.add(pair)
    }
  }
  const kept: Pair[] = []
  for (const pair of pairs) if (!touched.has(pair) || !(await alike(pair.before, pair.after))) kept.push(pair)
  return kept
}
