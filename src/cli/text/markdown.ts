// Markdown a line at a time, so that a streaming reply can go into the scrollback as it comes and never be redrawn.
import { safeText } from '../../../lib/safe-text.ts'
import { untab, widthOf, wrap } from './layout.ts'
import { bold, coloured, cyan, dim, italic } from './style.ts'

const FENCE = /^\s*(`{3,40}|~{3,40})([^`]*)$/
const MARKER = /^\s{0,40}(?:[-*+]|\d{1,9}[.)]|>) +|^ {1,40}/
const INLINE =
  /`([^`]{1,500})`|(?<![\w*])\*\*(?=\S)(.{1,500}?)(?<=\S)\*\*(?![\w*])|(?<![^\s(])\*(?=\w)([^*]{1,500}?)(?<=\w)\*(?![\w*])|(?<![\w\]])\[([^\]]{1,200})]\((https?:[^\s)]{1,2000})\)/g

export const isTableRow = (line: string) => line.startsWith('|')

/** Without colour the marks stay, since nothing else would show what they mean. */
function inline(text: string): string {
  if (!coloured) return text
  return text.replace(INLINE, (_, code?: string, strong?: string, stressed?: string, label?: string, url?: string) => {
    if (code) return cyan(code)
    if (strong) return bold(inline(strong))
    return stressed ? italic(stressed) : label === url ? url! : `${label} ${dim(`(${url})`)}`
  })
}

/** In columns if they fit, and otherwise as it was written. */
function tableRows(lines: string[], width: number) {
  const rows = lines.map((line) => line.replace(/^\||\| *$/g, '').split(/(?<!\\)\|/))
  const cells = rows.map((row) => row.map((cell) => inline(cell.trim().replaceAll('\\|', '|'))))
  const isRule = (row: string[]) => row.every((cell) => /^:?-+:?$/.test(cell))
  const widths: number[] = []
  for (const row of cells.filter((each) => !isRule(each)))
    row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))))
  if (!cells.some(isRule) || widths.reduce((sum, each) => sum + each + 2, -2) > width)
    return lines.flatMap((line) => wrap(inline(line), width))
  const padded = (cell: string, at: number) => cell + ' '.repeat(widths[at]! - widthOf(cell))
  const rule = dim(widths.map((each) => '─'.repeat(each)).join('  '))
  return cells.map((row) => (isRule(row) ? rule : row.map(padded).join('  ').trimEnd()))
}

function proseRows(line: string, width: number) {
  const heading = /^#{1,6} +(.*)/.exec(line)?.[1]
  if (heading) return wrap(coloured ? bold(inline(heading)) : line, width)
  const marker = MARKER.exec(line)?.[0] ?? ''
  const lead = coloured ? marker.replace(/[-*+]/, '•').replace('>', dim('│')) : marker
  return wrap(inline(line.slice(marker.length)), width, lead)
}

/** Renders whole lines. `fence` is the code fence that is open before them, and the result has the one open after. */
export function markdown(text: string, width: number, fence = ''): { rows: string[]; fence: string } {
  const lines = untab(safeText(text)).split('\n')
  const blocks: string[][] = []
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!
    const [, marks, info] = FENCE.exec(line) ?? []
    if (marks && (!fence || (marks.startsWith(fence) && !info?.trim()))) {
      fence = fence ? '' : marks
      blocks.push([dim(line)])
    } else if (fence) {
      // Left for the terminal to wrap, so that it can be copied.
      blocks.push([line])
    } else if (isTableRow(line)) {
      const start = at
      while (isTableRow(lines[at + 1] ?? '')) at++
      blocks.push(tableRows(lines.slice(start, at + 1), width))
    } else blocks.push(proseRows(line, width))
  }
  return { rows: blocks.flat(), fence }
}
