import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { ChangedFile, FileDiff, Hunk } from '../../schemas/review.ts'
import { shownPath } from '../../lib/node/raw-path.ts'
import { fewAtOnce, MAX_DIFF_LINES } from './limits.ts'
import { inScratch, type Scratch } from './scratch.ts'
import { decode, normalize } from './text.ts'
import type { Pair } from './versions.ts'

const SIDES = ['before', 'after'] as const
const GENERATED_PATH =
  /(^|\/)(dist\/|__snapshots__\/|(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$)|\.(lock|min\.(js|css)|(js|css)\.map|snap)$/
const GENERATED_MARK =
  /^\W*(@generated\b|(code |this file (is|was) )?(auto-?|automatically )?generated\b.*do not (edit|modify))/im

const isGenerated = ({ path, before, after }: Pair) =>
  GENERATED_PATH.test(path) || GENERATED_MARK.test((after ?? before)?.content?.toString('latin1', 0, 500) ?? '')

const omissionIn = ({ before, after }: Pair) => after?.omitted ?? before?.omitted

const describe = (pair: Pair): ChangedFile => ({
  path: shownPath(pair.path),
  status: !pair.before ? 'added' : pair.after ? 'modified' : 'deleted',
  added: 0,
  removed: 0,
  bytes: pair.after?.bytes,
  bytesBefore: pair.before?.bytes,
  omitted: omissionIn(pair),
  generated: isGenerated(pair) || undefined,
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
    } else if (line.startsWith('\\')) Object.assign(lines?.at(-1) ?? {}, { noNewline: true })
    else if (lines && /^[-+ ]/.test(line)) {
      if (++count > MAX_DIFF_LINES) return { hunks, truncated: true }
      const kind = line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : 'same'
      lines.push({ kind, text: line.slice(1), number: kind === 'removed' ? oldNumber : newNumber })
      if (kind !== 'added') oldNumber++
      if (kind !== 'removed') newNumber++
    }
  }
  return { hunks, truncated: false }
}

/** The files whose diffs are wanted, and whether with their whole `text`. */
export interface WantedDiffs {
  pick(files: ChangedFile[]): ChangedFile[]
  text?: boolean
}

/** Has git compare normalized copies, so that line ends make no difference. */
export async function compare(
  pairs: Pair[],
  scratch: Scratch,
  wanted?: WantedDiffs,
): Promise<{ files: ChangedFile[]; diffs: FileDiff[] }> {
  if (pairs.length === 0) return { files: [], diffs: [] }
  return inScratch(scratch, async (folder, git) => {
    const copies = { before: new Map<string, string>(), after: new Map<string, string>() }
    for (const side of SIDES) {
      await mkdir(join(folder, side))
      await fewAtOnce.map([...pairs.entries()], async ([index, pair]) => {
        const content = omissionIn(pair) ? undefined : pair[side]?.content
        const text = content && ((await normalize(content)) ?? content)
        // Git would take any two empty files for a rename.
        if (!text || (text.length === 0 && !(pair.before && pair.after))) return
        copies[side].set(shownPath(pair.path), join(side, String(index)))
        await writeFile(join(folder, side, String(index)), text)
      })
    }

    const diff = async (...args: string[]) => decode(await git(['diff', '--no-index', ...args], { allow: [1] }))
    const files = listFiles(pairs, await diff('--find-renames', '--numstat', '-z', 'before', 'after'))

    /** One run of git for them all. Both sides of a file, renamed or not, are copied under its index in `picked`. */
    async function patchesOf(picked: ChangedFile[]) {
      for (const side of SIDES) {
        await mkdir(join(folder, `picked-${side}`))
        await fewAtOnce.map([...picked.entries()], async ([index, { path, from = path, omitted }]) => {
          const copy = !omitted && copies[side].get(side === 'before' ? from : path)
          if (copy) await copyFile(join(folder, copy), join(folder, `picked-${side}`, String(index)))
        })
      }
      // Each line of a file's text has a mark before it, so none can pass for a header.
      const patches = `\n${await diff('--no-renames', 'picked-before', 'picked-after')}`.split('\ndiff --git ').slice(1)
      return new Map(patches.map((patch) => [Number(basename(patch.slice(0, patch.indexOf('\n')))), patch]))
    }

    async function diffOf(file: ChangedFile, patch = ''): Promise<FileDiff> {
      if (file.omitted) return { file, hunks: [], truncated: false }
      const after = copies.after.get(file.path)
      const text = after ? await decode(await readFile(join(folder, after))) : ''
      const lineCount = text ? text.replace(/\n$/, '').split('\n').length : 0
      return { file, ...parseHunks(patch), lineCount, text: wanted?.text ? text : undefined }
    }

    const picked = wanted?.pick(files) ?? []
    if (picked.length === 0) return { files, diffs: [] }
    const patches = await patchesOf(picked)
    return {
      files,
      diffs: await fewAtOnce.map([...picked.entries()], ([index, file]) => diffOf(file, patches.get(index))),
    }
  })
}
