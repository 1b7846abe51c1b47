import { safeText } from '../../../lib/safe-text.ts'
import { chop, piecesOf, untab, widthOf } from '../text/layout.ts'
import { dim } from '../text/style.ts'
import type { Frame, KeyPress } from './terminal.ts'

/** Only so much text on each side of the cursor is looked at, so that a huge paste does not slow typing. */
const NEAR = 4000

/** Breaks between words. Joined, the rows are the text again, with its spaces and line ends. */
function rowsOf(text: string, width: number) {
  const rows: string[] = []
  let [row, used] = ['', 0]
  for (const word of text.match(/\n|[^ \n]+ ?| /g) ?? []) {
    if (word === '\n') {
      rows.push(`${row}\n`)
      ;[row, used] = ['', 0]
    } else if (used + widthOf(word) <= width) {
      ;[row, used] = [row + word, used + widthOf(word)]
    } else {
      // Text without spaces, such as Chinese, fills the row instead.
      const parts = widthOf(word) <= Math.min(width, 30) ? [row, word] : chop(row + word, width)
      row = parts.pop()!
      used = widthOf(row)
      rows.push(...parts)
    }
  }
  return rows
}

/** Text of several lines, with the keys of a shell's line editor. */
export class Editor {
  #before = ''
  #after = ''

  get text() {
    return this.#before + this.#after
  }

  set text(text: string) {
    this.#before = text
    this.#after = ''
  }

  get beforeCursor() {
    return this.#before
  }

  set beforeCursor(text: string) {
    this.#before = text
  }

  /** False if the key means nothing here, such as Up on the first line. */
  handle({ name, text = '' }: KeyPress): boolean {
    const [before, after] = [this.#before.slice(-NEAR), this.#after.slice(0, NEAR)]
    const back = {
      character: () => piecesOf(before.slice(-64)).at(-1)?.length ?? 0,
      word: () => before.length - (before.trimEnd().search(/\s\S*$/) + 1),
      line: () => this.#before.length - this.#before.lastIndexOf('\n') - 1,
    }
    const ahead = {
      character: () => piecesOf(after.slice(0, 64))[0]?.length ?? 0,
      word: () => /^\s*\S*/.exec(after)![0].length,
      line: () => `${this.#after}\n`.indexOf('\n'),
    }
    const actions: [string[], () => unknown][] = [
      [['text'], () => (this.#before += text)],
      [['enter', 'alt-return', 'alt-enter'], () => (this.#before += '\n')],
      [['left', 'ctrl-b'], () => this.#move(-back.character())],
      [['right', 'ctrl-f'], () => this.#move(ahead.character())],
      [['ctrl-left', 'alt-left', 'alt-b'], () => this.#move(-back.word())],
      [['ctrl-right', 'alt-right', 'alt-f'], () => this.#move(ahead.word())],
      [['home', 'ctrl-a'], () => this.#move(-back.line())],
      [['end', 'ctrl-e'], () => this.#move(ahead.line())],
      [['backspace'], () => this.#remove(back.character(), 0)],
      [['delete', 'ctrl-d'], () => this.#remove(0, ahead.character())],
      [['ctrl-w', 'alt-backspace'], () => this.#remove(back.word(), 0)],
      [['alt-d'], () => this.#remove(0, ahead.word())],
      [['ctrl-u'], () => this.#remove(back.line() || 1, 0)],
      [['ctrl-k'], () => this.#remove(0, ahead.line() || 1)],
      [['up'], () => this.#before.includes('\n') && this.#changeLine(back.line(), -back.line() - 1)],
      [['down'], () => this.#after.includes('\n') && this.#changeLine(back.line(), ahead.line() + 1)],
      // Where Alt-Enter does not get through, a backslash continues the line.
      [['return'], () => before.endsWith('\\') && (this.#before = `${this.#before.slice(0, -1)}\n`)],
    ]
    const action = actions.find(([names]) => names.includes(name))?.[1]
    return action !== undefined && action() !== false
  }

  /** At most `most` rows around the cursor. `mark` is one cell wide. */
  frame(mark: string, width: number, most: number, placeholder = ''): Frame {
    const shown = (text: string) => untab(safeText(text.toWellFormed()))
    const lineStart = this.#before.lastIndexOf('\n', Math.max(0, this.#before.length - NEAR)) + 1
    const from = this.#before.length <= NEAR ? 0 : Math.max(lineStart, this.#before.length - 2 * NEAR)
    const before = shown(this.#before.slice(from))
    const rows = rowsOf(`${before}${shown(this.#after.slice(0, NEAR))}\n`, width - 2)
    let [row, offset] = [0, before.length]
    while (offset >= rows[row]!.length) offset -= rows[row++]!.length
    const column = 2 + widthOf(rows[row]!.slice(0, offset))
    if (!this.text) rows[0] = chop(dim(placeholder), width - 2)[0]!
    const top = Math.max(0, Math.min(row - Math.floor(most / 2), rows.length - most))
    const lead = (index: number) => (index > 0 ? ' ' : top > 0 || from > 0 ? dim('…') : mark)
    return {
      rows: rows.slice(top, top + most).map((text, index) => `${lead(index)} ${text.replace('\n', '')}`),
      cursor: { row: row - top, column },
    }
  }

  #move(by: number) {
    const { text } = this
    const at = this.#before.length + by
    this.#before = text.slice(0, at)
    this.#after = text.slice(at)
  }

  #remove(back: number, ahead: number) {
    this.#before = this.#before.slice(0, Math.max(0, this.#before.length - back))
    this.#after = this.#after.slice(ahead)
  }

  /** Moves into another line, and there to the column that the cursor had. */
  #changeLine(offset: number, by: number) {
    const column = widthOf(this.#before.slice(this.#before.length - offset))
    this.#move(by)
    this.handle({ name: 'home' })
    let [length, cells] = [0, 0]
    for (const piece of piecesOf(this.#after.slice(0, NEAR))) {
      if (piece === '\n' || (cells += widthOf(piece)) > column) break
      length += piece.length
    }
    this.#move(length)
  }
}
