// Results go to standard output, and everything that is said about them to standard error.
import { safeJson, safeText } from '../../lib/safe-text.ts'
import { clip, table, widthOf, type Column } from './text/layout.ts'
import { dim } from './text/style.ts'

export const screenWidth = () => (process.stdout.isTTY ? (process.stdout.columns || 80) - 1 : Infinity)

/** The lines must be safe already. */
export function print(lines: string | string[]) {
  if (lines.length > 0) process.stdout.write(`${typeof lines === 'string' ? lines : lines.join('\n')}\n`)
}

export const jsonLine = (value: unknown) => safeJson(JSON.stringify(value))
export const printJson = (value: unknown) => print(jsonLine(value))

/** In a terminal it breaks between words, but never inside a path or a `command`, which may be copied. */
export function note(text: string) {
  const width = process.stderr.isTTY ? process.stderr.columns || 80 : Infinity
  let used = 0
  const fitted = safeText(text).replace(/\n| *((?:`[^`\n]*`|[^ \n])+)/g, (whole, word?: string) => {
    const fits = word === undefined || used === 0 || used + widthOf(whole) < width
    used = word === undefined ? 0 : fits ? used + widthOf(whole) : widthOf(word)
    return fits ? whole : `\n${word}`
  })
  process.stderr.write(`${fitted}\n`)
}

/** Columns for a terminal; for a pipe, tab-separated fields with no heading. */
export function printTable<Row>(columns: Column<Row>[], rows: Row[]) {
  if (!process.stdout.isTTY) return print(rows.map((row) => columns.map((column) => column.cell(row)).join('\t')))
  const [heading = '', ...lines] = table(columns, rows, screenWidth()).map((line) => clip(line, screenWidth()))
  if (rows.length > 0) print([dim(heading), ...lines])
}
