import { writeSync } from 'node:fs'
import { constants } from 'node:os'
import { emitKeypressEvents, type Key } from 'node:readline'
import { chop, widthOf } from '../text/layout.ts'

/** A key such as `ctrl-c`, `alt-left` or `return`; or `text`, which is typed or pasted. */
export interface KeyPress {
  name: string
  text?: string
}

/** The rows at the bottom that are redrawn, and the cursor's place in them. */
export interface Frame {
  rows: string[]
  cursor: { row: number; column: number }
}

const PASTE_START = '\x1b[200~'
const PASTE_END = '\x1b[201~'
const SHIFT_RETURN = ['\x1b[13;2u', '\x1b[27;2;13~']
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
/** tmux reports a new size at most every 250 ms. */
const SETTLE_MS = 350
const NOTHING: Frame = { rows: [], cursor: { row: 0, column: 0 } }

const { stdin, stdout } = process
const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : '')

function pressOf({ sequence = '', name, ctrl, meta }: Key): KeyPress {
  if (SHIFT_RETURN.includes(sequence)) return { name: 'alt-return' }
  if (!/\p{Cc}/u.test(sequence)) return { name: 'text', text: sequence }
  return { name: name === 'escape' ? name : `${ctrl ? 'ctrl-' : ''}${meta ? 'alt-' : ''}${name}` }
}

/**
 * The terminal in raw mode, on its ordinary screen. Finished rows are printed once and belong to its scrollback; only
 * a frame below them, never taller than the screen, is redrawn. However the process ends, the terminal is restored.
 */
export class Terminal {
  #onPress: (press: KeyPress) => void
  #onResize: () => void
  #shown = NOTHING
  #columns = stdout.columns || 80
  #pasted: string[] | undefined
  #settling: NodeJS.Timeout | undefined

  constructor(onPress: (press: KeyPress) => void, onResize: () => void) {
    this.#onPress = onPress
    this.#onResize = onResize
    emitKeypressEvents(stdin)
    this.#listen('on')
    this.#enterRawMode()
  }

  /** The last column stays empty, since terminals differ in where the cursor is once it is filled. */
  get width() {
    return Math.max(this.#columns - 1, 8)
  }

  /** While a window is dragged, the size that is reported lags behind the true one. Drawing should wait. */
  get resizing() {
    return this.#settling !== undefined
  }

  get height() {
    return stdout.rows || 24
  }

  /** Prints finished rows, and replaces the frame. A frame that is too tall loses its top. */
  draw(finished: string[], frame: Frame) {
    this.#settle()
    const cut = Math.max(0, frame.rows.length - this.height)
    const next = { rows: frame.rows.slice(cut), cursor: { ...frame.cursor, row: Math.max(0, frame.cursor.row - cut) } }
    const { rows, cursor } = next
    const put = (row: string) => (this.#surelyFits(row) ? row : `\x1b[?7l${row}\x1b[?7h`)
    const changed = rows.flatMap((row, at) => (row === this.#shown.rows[at] ? [] : at))
    const stays =
      finished.length === 0 &&
      rows.length === this.#shown.rows.length &&
      JSON.stringify(cursor) === JSON.stringify(this.#shown.cursor) &&
      changed.every((at) => at < cursor.row)
    // A row that is changed in place cannot move the frame, even if the terminal has been resized and not yet said so.
    const update = stays
      ? changed.map((at) => `\x1b7\r${up(cursor.row - at)}\x1b[2K${put(rows[at]!)}\x1b8`).join('')
      : `${this.#erase()}${[...finished, ...(rows.length > 0 ? rows.map(put) : [''])].join('\r\n')}` +
        `${up(rows.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G`
    if (update) stdout.write(`\x1b[?2026h\x1b[?25l${update}\x1b[?25h\x1b[?2026l`)
    this.#shown = next
  }

  clear() {
    stdout.write(`${this.#erase()}\x1b[2J\x1b[H`)
  }

  /** Ctrl-Z, which raw mode leaves to us. It returns when the shell brings the job back. */
  suspend() {
    if (process.platform === 'win32') return
    this.#restore()
    process.kill(0, 'SIGTSTP')
    this.#enterRawMode()
  }

  close() {
    this.#listen('off')
    this.#restore()
    stdin.pause()
  }

  #listen(how: 'on' | 'off') {
    stdin[how]('keypress', this.#read)[how]('end', this.#hangUp)[how]('error', this.#hangUp)
    stdout[how]('resize', this.#resized)
    process[how]('exit', this.#restore)
    for (const signal of SIGNALS) process[how](signal, this.#die)
  }

  #enterRawMode() {
    stdin.setRawMode(true).resume()
    stdout.write('\x1b[?2004h')
  }

  #restore = () => {
    try {
      writeSync(stdout.fd, `${this.#erase()}\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[0m`)
      stdin.setRawMode(false)
    } catch {
      // The terminal is gone.
    }
  }

  #die = (signal: (typeof SIGNALS)[number]) => process.exit(128 + constants.signals[signal])
  #hangUp = () => this.#die('SIGHUP')

  /** Moves to where the frame began, and empties all below. From the screen's corner, tmux would save it all first. */
  #erase() {
    this.#settle()
    const { row } = this.#shown.cursor
    this.#shown = NOTHING
    return `\r${up(row)}\x1b[2K \x1b[J\r`
  }

  /**
   * Whether a row fits however wide the terminal takes its emoji and symbols to be. One that may not is drawn with
   * wrapping off, so that it cannot upset the count of rows.
   */
  #surelyFits(row: string) {
    return widthOf(row.replace(/\P{ASCII}/gu, '..')) <= this.#columns
  }

  #resized = () => {
    clearTimeout(this.#settling)
    this.#settling = setTimeout(() => {
      this.#settle()
      this.#onResize()
    }, SETTLE_MS)
  }

  /** A terminal that narrows rewraps the frame. In doubt, too few rows are counted: too many would erase history. */
  #settle() {
    if (!this.resizing) return
    clearTimeout(this.#settling)
    this.#settling = undefined
    const { rows, cursor } = this.#shown
    const columns = stdout.columns || 80
    const heightOf = (row: string) => (this.#surelyFits(row) ? chop(row, columns).length : 1)
    const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + heightOf(row), 0)
    const within = Math.min(heightOf(rows[cursor.row] ?? '') - 1, Math.floor(cursor.column / columns))
    this.#shown = { rows: [], cursor: { row: above + within, column: 0 } }
    this.#columns = columns
  }

  #read = (_: unknown, key: Key) => {
    if (!this.#pasted) {
      if (key.sequence === PASTE_START) this.#pasted = []
      else this.#onPress(pressOf(key))
      return
    }
    this.#pasted.push(key.sequence ?? '')
    // Pasted text can end in the start of a sequence, and then the mark comes in pieces.
    if (!key.sequence?.endsWith('~') || !this.#pasted.slice(-PASTE_END.length).join('').endsWith(PASTE_END)) return
    const text = this.#pasted.join('').slice(0, -PASTE_END.length).replace(/\r\n?/g, '\n')
    this.#pasted = undefined
    this.#onPress({ name: 'text', text })
  }
}
