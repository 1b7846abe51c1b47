// Measuring and breaking lines by terminal cells. A line here is safe text, with no escapes but our own styles.
// Not `wrap-ansi` and `string-width`: wrapping takes 80 times as long, and splits joined emoji.
// oxlint-disable no-control-regex
import { eastAsianWidth } from 'get-east-asian-width'

/** A style, or what shows as one character. `Intl.Segmenter` is slow to start, and quadratic on Node 20. */
const PIECE = /\x1b\[\d+m|\p{RI}{2}|\n|.(?:\p{M}|\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic})*/gsu
const STYLE = /\x1b\[\d+m/g
const NARROW = /^[ -~…]*$/

export const piecesOf = (text: string): string[] => text.match(PIECE) ?? []

function cellsOf(piece: string) {
  if (piece.length === 1 && piece < '\x7f') return 1
  if (piece.startsWith('\x1b') || /^[\p{M}\p{Cf}\u1160-\u11ff]/u.test(piece)) return 0
  return /\p{RI}|\ufe0f/u.test(piece) ? 2 : eastAsianWidth(piece.codePointAt(0)!)
}

export function widthOf(line: string) {
  const text = line.replace(STYLE, '')
  return NARROW.test(text) ? text.length : piecesOf(text).reduce((sum, piece) => sum + cellsOf(piece), 0)
}

export const untab = (text: string) => text.replaceAll('\t', '    ')

/** Makes each row stand alone: a style that is on at the end of one is turned off there, and on again in the next. */
function carryStyles(rows: string[]) {
  const on = new Map<string, string>()
  return rows.map((row) => {
    const lead = [...on.values()].join('')
    for (const code of row.match(STYLE) ?? []) {
      const number = parseInt(code.slice(2))
      if (!on.delete(code) && number !== 22 && number !== 23 && number !== 39)
        on.set(`\x1b[${number > 30 ? 39 : number === 3 ? 23 : 22}m`, code)
    }
    return lead + row + [...on.keys()].join('')
  })
}

function breakLine(line: string, width: number, atWords: boolean) {
  if (width === Infinity || widthOf(line) <= width) return [line]
  const rows: string[] = []
  // The row so far is `settled` and then `word`, which would move to the next row whole.
  let [settled, word, used, wordCells] = ['', '', 0, 0]
  for (const piece of piecesOf(line)) {
    const cells = cellsOf(piece)
    const endsWord = !atWords || piece === ' ' || cells > 1
    if (cells > 0 && used > 0 && used + cells > width) {
      if (endsWord || !settled.trim()) [settled, word, wordCells] = [settled + word, '', 0]
      rows.push(atWords ? settled.trimEnd() : settled)
      ;[settled, used] = ['', wordCells]
      if (atWords && piece === ' ') continue
    }
    used += cells
    if (endsWord) [settled, word, wordCells] = [settled + word + piece, '', 0]
    else [word, wordCells] = [word + piece, wordCells + cells]
  }
  if (settled + word) rows.push(settled + word)
  return line.includes('\x1b') ? carryStyles(rows) : rows
}

/** Breaks anywhere, and keeps every space. */
export const chop = (line: string, width: number) => breakLine(line, Math.max(width, 2), false)

/** Breaks between words. The first row starts with `lead`, and the others with as much space. */
export function wrap(line: string, width: number, lead = '') {
  const indent = widthOf(lead)
  return breakLine(untab(line), Math.max(width - indent, 2), true).map((row, index) =>
    index === 0 ? lead + row : ' '.repeat(indent) + row,
  )
}

export const clip = (line: string, width: number) =>
  widthOf(line) <= width ? line : `${chop(line.slice(0, width * 20), width - 1)[0]}…`

export interface Column<Row> {
  heading: string
  /** Safe, and one line. */
  cell(row: Row): string
  right?: boolean
  /** It gives way when the screen is narrow. Those that do share the room in proportion to this. */
  wants?: number
}

/** The heading, then a line for each row. */
export function table<Row>(columns: Column<Row>[], rows: Row[], width: number): string[] {
  const cells = [columns.map(({ heading }) => heading), ...rows.map((row) => columns.map((column) => column.cell(row)))]
  const widths = columns.map((_, at) => cells.reduce((most, line) => Math.max(most, widthOf(line[at]!)), 0))
  let over = widths.reduce((sum, each) => sum + each + 2, -2) - width
  while (over-- > 0) {
    const spare = columns.map(({ wants }, at) => (wants === undefined || widths[at]! <= 4 ? 0 : widths[at]! / wants))
    if (!spare.some(Boolean)) break
    widths[spare.indexOf(Math.max(...spare))]!--
  }
  const fit = (cell: string, at: number) => {
    const text = clip(cell, widths[at]!)
    const space = ' '.repeat(Math.max(0, widths[at]! - widthOf(text)))
    return columns[at]!.right ? space + text : text + space
  }
  return cells.map((line) => line.map(fit).join('  ').trimEnd())
}
