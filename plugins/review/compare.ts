import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { ChangedFile, Hunk } from '../../schemas/review.ts'
import { openGit } from '../../lib/node/git.ts'
import { fewAtOnce, MAX_DIFF_LINES } from './limits.ts'
import { decode, normalize } from './text.ts'
import type { Pair } from './versions.ts'

/** The user's settings have no say in the comparison. */
const ISOLATED = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }

const omissionIn = ({ before, after }: Pair) => after?.omitted ?? before?.omitted

const describe = (pair: Pair): ChangedFile => ({
  path: pair.path,
  status: !pair.before ? 'added' : pair.after ? 'modified' : 'deleted',
  added: 0,
  removed: 0,
  bytes: pair.after?.bytes,
  bytesBefore: pair.before?.bytes,
  omitted: omissionIn(pair),
})

/** `numstat` names each file by its index in `pairs`, so a rename is a row with two different numbers. */
function listFiles(pairs: Pair[], numstat: string): ChangedFile[] {
  const files = new Map(pairs.map((pair, index) => [String(index), describe(pair)]))
  const fields = numstat.split('\0')
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [added, removed] = fields[at]?.split('\t') ?? []
    const [from = '', to = ''] = fields.slice(at + 1, at + 3).map((name) => basename(name))
    const old = files.get(from)
    const file = files.get(to) ?? old
    if (!file) continue
    Object.assign(file, added === '-' ? { omitted: 'binary' } : { added: Number(added), removed: Number(removed) })
    if (!old || old === file) continue
    Object.assign(file, { status: 'renamed', from: old.path, bytesBefore: old.bytesBefore })
    files.delete(from)
  }
  return [...files.values()]
}

function parseHunks(patch: string) {
  const hunks: Hunk[] = []
  let [oldNumber, newNumber, count] = [0, 0, 0]
  for (const line of patch.split('\n')) {
    const header = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/s.exec(line)
    const lines = hunks.at(-1)?.lines
    if (header) {
      oldNumber = Number(header[1])
      newNumber = Number(header[2])
      hunks.push({ oldStart: oldNumber, newStart: newNumber, heading: header[3] ?? '', lines: [] })
    } else if (lines && /^[-+ ]/.test(line)) {
      if (++count > MAX_DIFF_LINES) return { hunks, truncated: true }
      const kind = line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : 'same'
      lines.push({ kind, text: line.slice(1), number: kind === 'removed' ? oldNumber : newNumber })
      if (kind !== 'added') oldNumber++
      if (kind !== 'removed') newNumber++
    }
  }
  return { hunks, truncated: false }
}

/**
 * Has git compare normalized copies in a folder under `scratch`, so that line ends make no difference.
 * With `hunksOf`, the result has that file's diff too.
 */
export async function compare(pairs: Pair[], scratch: string, env: NodeJS.ProcessEnv, hunksOf?: string) {
  if (pairs.length === 0) return { files: [], diff: undefined }
  await mkdir(scratch, { recursive: true, mode: 0o700 })
  const folder = await mkdtemp(join(scratch, 'compare-'))
  try {
    for (const side of ['before', 'after'] as const) {
      await mkdir(join(folder, side))
      await fewAtOnce.map([...pairs.entries()], async ([index, pair]) => {
        const content = omissionIn(pair) ? undefined : pair[side]?.content
        if (content) await writeFile(join(folder, side, String(index)), (await normalize(content)) ?? content)
      })
    }

    const git = await openGit(folder, { ...env, ...ISOLATED })
    // Or git would take the settings of a repository that has the data folder in it.
    await git(['init', '--quiet', '--template='])
    const diff = async (...args: string[]) =>
      decode(await git(['diff', '--no-index', '--find-renames', ...args], { allow: [1] }))
    const files = listFiles(pairs, await diff('--numstat', '-z', 'before', 'after'))

    const file = files.find(({ path }) => path === hunksOf)
    const copy = (side: 'before' | 'after', path?: string) => {
      const index = pairs.findIndex((pair) => pair.path === path && pair[side])
      return index < 0 ? '/dev/null' : join(side, String(index))
    }
    const patch =
      file && !file.omitted && (await diff(copy('before', file.from ?? file.path), copy('after', file.path)))
    return { files, diff: file && { file, ...parseHunks(patch || '') } }
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
