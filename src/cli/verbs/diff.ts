import { mergedNote, noChanges, whyLeftOut } from '../../../lib/display/changes.ts'
import { count } from '../../../lib/display/format.ts'
import { safeLine, safeText } from '../../../lib/safe-text.ts'
import type { ChangedFile, Changes, ChangesQuery, Client, FileDiff, Hunk } from '../../client/index.ts'
import { note, print, printJson, printTable } from '../output.ts'
import { bold, cyan, green, plain, red } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'

interface Options extends PrintOptions {
  turn?: number | true
  uncommitted?: boolean
  base?: boolean
  stat?: boolean
}

const MARKS = { added: ['+', green], removed: ['-', red], same: [' ', plain] } as const
const OMITTED = { binary: 'binary', too_large: 'too large to show', unavailable: 'its text is not available' }

function queryOf({ turn, uncommitted, base }: Options): ChangesQuery {
  if (typeof turn === 'number') return { turn }
  return { scope: turn ? 'last_turn' : uncommitted ? 'uncommitted' : base ? 'base' : undefined }
}

function hunkRows({ oldStart, newStart, heading, lines }: Hunk) {
  const range = (start: number, without: string) => {
    const length = lines.filter(({ kind }) => kind !== without).length
    return `${length === 0 ? Math.max(0, start - 1) : start},${length}`
  }
  return [
    `${cyan(`@@ -${range(oldStart, 'added')} +${range(newStart, 'removed')} @@`)} ${safeLine(heading)}`.trimEnd(),
    ...lines.flatMap(({ kind, text, noNewline }) => {
      const [mark, paint] = MARKS[kind]
      return [paint(mark + safeText(text)), ...(noNewline ? ['\\ No newline at end of file'] : [])]
    }),
  ]
}

function fileRows({ file: { path, from = path, status, omitted }, hunks, truncated }: FileDiff) {
  const remark = omitted
    ? `Not shown: ${OMITTED[omitted]}`
    : hunks.length === 0
      ? 'No line differs'
      : truncated && 'Cut short'
  return [
    bold(`--- ${status === 'added' ? '/dev/null' : `a/${safeLine(from)}`}`),
    bold(`+++ ${status === 'deleted' ? '/dev/null' : `b/${safeLine(path)}`}`),
    ...hunks.flatMap(hunkRows),
    ...(remark ? [`(${remark}.)`] : []),
  ]
}

function printStat(files: ChangedFile[]) {
  printTable<ChangedFile>(
    [
      { heading: 'CHANGE', cell: ({ status }) => status },
      { heading: 'ADDED', cell: ({ added, omitted }) => (omitted ? '-' : green(`+${added}`)) },
      { heading: 'REMOVED', cell: ({ removed, omitted }) => (omitted ? '-' : red(`-${removed}`)) },
      { heading: 'FILE', cell: ({ path }) => safeLine(path) },
    ],
    files,
  )
}

function noteGaps({ more, exact, problem, merged, leftOut = [], moreLeftOut }: Changes) {
  if (more) note(`Not listed: ${count(more, 'more path')} that may have changed.`)
  if (!exact) note('The start was not recorded, so this is compared with the last commit before it.')
  if (problem) note(problem.message)
  if (merged) note(mergedNote(merged))
  for (const { path, reason } of leftOut) note(`Not compared: ${safeLine(path)} (${whyLeftOut(reason)})`)
  if (moreLeftOut) note(`Not compared: ${count(moreLeftOut, 'more path')}`)
}

/** So many files are quicker to ask for one by one. */
const FEW_FILES = 3

/** Each request has the server look at the whole folder, so many diffs are fetched in pages. */
async function diffsOf(client: Client, id: string, query: ChangesQuery, files: ChangedFile[]) {
  const paged = new Map<string, FileDiff>()
  const diffs: FileDiff[] = []
  for (const { path, from, omitted } of files) {
    if (!paged.has(path) && !omitted && files.length - diffs.length > FEW_FILES) {
      const page = await client.changes(id, { ...query, diffsFrom: path })
      for (const each of page.diffs ?? []) paged.set(each.file.path, each)
    }
    diffs.push(paged.get(path) ?? (await client.diff(id, { path, from, ...query })))
  }
  return diffs
}

export const diff: Verb<Options> = async (machines, [prefix = '', ...paths], options) => {
  const { machine, session } = await machines.find(prefix)
  const query = queryOf(options)
  const changes = await machine.use((client) => client.changes(session.id, query))
  const wanted = paths.map((path) => `${path.replace(/^\.(\/|$)|\/$/g, '')}/`)
  const files = changes.files.filter(
    ({ path }) => wanted.length === 0 || wanted.some((each) => each === '/' || `${path}/`.startsWith(each)),
  )
  const diffs = options.stat ? [] : await machine.use((client) => diffsOf(client, session.id, query, files))
  if (options.json) return printJson({ ...changes, files, diffs: options.stat ? undefined : diffs })
  if (options.stat) printStat(files)
  for (const each of diffs) print(fileRows(each))
  if (files.length === 0) note(changes.files.length > 0 ? 'No changed file has that path.' : `${noChanges(changes)}.`)
  noteGaps(changes)
}
