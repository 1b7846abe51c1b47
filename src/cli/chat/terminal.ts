import { writeSync } from 'node:fs'
import { constants } from 'node:os'
import { emitKeypressEvents, type Key } from 'node:readline'
import { chop, widthOf } from '../text/layout.ts'

/** A key such as `ctrl-c`, `alt-left` or `return`; or `text`, which is typed or pasted. */
export interface Press {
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
const NOTHING: Frame = { rows: [], cursor: { row: 0, column: 0 } }

const { stdin, stdout } = process
const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : '')

function pressOf({ sequence = '', name, ctrl, meta }: Key): Press {
  if (SHIFT_RETURN.includes(sequence)) return { name: 'alt-return' }
  if (!/\p{Cc}/u.test(sequence)) return { name: 'text', text: sequence }
  return { name: name === 'escape' ? name : `${ctrl ? 'ctrl-' : ''}${meta ? 'alt-' : ''}${name}` }
}

/**
 * The terminal in raw mode, on its ordinary screen. Finished rows are printed once and belong to its scrollback; only
 * a frame below them, never taller than the screen, is redrawn. However the process ends, the terminal is restored.
 */
export class Terminal {
  #onPress: (press: Press) => void
  #onResize: () => void
  #shown = NOTHING
  #pasted: string[] | undefined

  constructor(onPress: (press: Press) => void, onResize: () => void) {
    this.#onPress = onPress
    this.#onResize = onResize
    emitKeypressEvents(stdin)
    this.#listen('on')
    this.#take()
  }

  /** The last column stays empty, since terminals differ in where the cursor is once it is filled. */
  get width() {
    return Math.max((stdout.columns || 80) - 1, 8)
  }

  get height() {
    return stdout.rows || 24
  }

  /** Prints finished rows, and replaces the frame. A frame that is too tall loses its top. */
  draw(finished: string[], frame: Frame) {
    const cut = Math.max(0, frame.rows.length - this.height)
    const next = { rows: frame.rows.slice(cut), cursor: { ...frame.cursor, row: Math.max(0, frame.cursor.row - cut) } }
    if (finished.length === 0 && JSON.stringify(next) === JSON.stringify(this.#shown)) return
    const { rows, cursor } = next
    stdout.write(
      `\x1b[?2026h\x1b[?25l${this.#erase()}${finished.map((row) => `${row}\r\n`).join('')}` +
        // With wrapping off, a terminal that finds a character wider than we do cannot upset the count of rows.
        `\x1b[?7l${rows.join('\r\n')}\x1b[?7h${up(rows.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G\x1b[?25h\x1b[?2026l`,
    )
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
    this.#take()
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

  #take() {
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
    const { row } = this.#shown.cursor
    this.#shown = NOTHING
    return `\r${up(row)}\x1b[2K \x1b[J\r`
  }

  /** A terminal that narrows rewraps the frame, which moves the cursor down from its top. */
  #resized = () => {
    const { rows, cursor } = this.#shown
    const columns = stdout.columns || 80
    const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + chop(row, columns).length, 0)
    const within = Math.floor(Math.min(cursor.column, Math.max(0, widthOf(rows[cursor.row] ?? '') - 1)) / columns)
    this.#shown = { rows: [], cursor: { row: above + within, column: 0 } }
    this.#onResize()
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
