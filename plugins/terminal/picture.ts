// Turns what tmux knows of a pane into the text that makes an xterm show the same.
/* oxlint-disable no-control-regex */
import { unescape } from './control.ts'

const CSI = '\x1b['

/** By tmux's name for it, each mode that is set with `h` and reset with `l`. */
const MODES = {
  insert_flag: '4',
  keypad_cursor_flag: '?1',
  wrap_flag: '?7',
  cursor_flag: '?25',
  keypad_flag: '?66',
  mouse_sgr_flag: '?1006',
}
/** Resetting any of these turns the mouse off, so they are only ever set. */
const MOUSE = { mouse_standard_flag: '?1000', mouse_button_flag: '?1002', mouse_all_flag: '?1003' }

const PANE_FORMATS = [
  'pane_width',
  'pane_height',
  'cursor_x',
  'cursor_y',
  'scroll_region_upper',
  'scroll_region_lower',
  'origin_flag',
  'alternate_on',
  'version',
  ...Object.keys({ ...MODES, ...MOUSE }),
]

/** About how much of tmux's memory for scrollback one picture may cover. Heavily coloured lines take the most. */
const MAX_HISTORY_BYTES = 2_500_000

/** An underline, reverse video or a background: what makes a space visible. */
const PAINT = /\x1b\[(?:\d+;)*?(?:4[0-8]?|7|10[0-7])[;:m]/

/** tmux brackets line-drawing characters with Shift Out and Shift In. Each capture starts from a plain pen. */
const captured = (text: string) => `\x1b)0${text}\x0f\x1b)B${CSI}m`

export interface Picture {
  cols: number
  rows: number
  text: string
  /** A full-screen program hides the scrollback, which is then left out. */
  alternate: boolean
  /** Before 3.4, tmux does not tell the background of erased cells. Only the program can bring that back. */
  patchy: boolean
}

export const askHistory = (pane: string) => `display -p -t ${pane} '#{history_size} #{history_bytes} #{alternate_on}'`

/** From the reply to `askHistory`, how many lines of scrollback to ask for. */
export function linesToRestore(reply: string) {
  const [lines = 0, bytes = 0, alternate] = reply.split(' ').map(Number)
  const fitting = Math.ceil((lines * MAX_HISTORY_BYTES) / (bytes || 1))
  // More may come before the picture is taken.
  return alternate ? 1 : Math.min(Math.max(fitting, 1), lines + 1000)
}

export const askPicture = (pane: string, scrollback: number) => [
  `display -p -t ${pane} '${PANE_FORMATS.map((name) => `#{${name}}`).join(' ')}'`,
  `capture-pane -p -t ${pane} -e -J -S ${-scrollback}`,
  `capture-pane -p -t ${pane} -e -N`,
  `capture-pane -p -t ${pane} -P -C`,
]

/**
 * Tells the program that its size has changed, so that it draws anew. A real change and back would not do: vim misses
 * the second. It must end well and silently, or tmux would show what it said over the shell.
 */
export const askRedraw = (pane: string) => [
  `run-shell -b -t ${pane} 'exec >/dev/null 2>&1; kill -s WINCH -- -$(ps -o tpgid= -p #{pane_pid} | tr -dc 0-9-); true'`,
]

function decode(bytes: string[] = []) {
  const text = Buffer.from(bytes.join('\n'), 'latin1').toString()
  const painted = PAINT.test(text)
  return { painted, lines: text.split('\n').map((line) => (painted ? line : line.trimEnd())) }
}

/** Lines that wrapped are written whole, so that they are one line again to whoever copies them. */
function flow({ painted, lines }: ReturnType<typeof decode>) {
  // A line that scrolls in takes the pen's background.
  const clearRest = painted ? `\x1b7${CSI}m${CSI}K\x1b8` : ''
  return captured(lines.join(`${clearRest}\r\n`))
}

const paint = (rows: string[]) => captured(rows.map((row, y) => `${CSI}${y + 1}H${row}`).join(''))

/** From the replies to `askPicture`. */
export function pictureOf([facts = [], whole, screen, unfinished = []]: string[][]): Picture {
  const values = facts.join('').split(' ')
  const fact = (name: string) => parseFloat(values[PANE_FORMATS.indexOf(name)] ?? '') || 0
  const [cols, rows, x, y] = [fact('pane_width'), fact('pane_height'), fact('cursor_x'), fact('cursor_y')]
  const [top, origin, alternate] = [fact('scroll_region_upper'), fact('origin_flag'), !!fact('alternate_on')]
  const { lines, painted } = decode(screen)

  const parts = [
    '\x1bc',
    alternate ? `${CSI}?1049h` : flow(decode(whole)),
    // The client may wrap a line elsewhere than tmux did, so each row is then put in its place.
    ...lines.map((_, row) => `${CSI}${row + 1}H${CSI}${cols}X`),
    paint(lines),
    `${CSI}${top + 1};${fact('scroll_region_lower') + 1}r`,
    origin ? `${CSI}?6h` : '',
    // Past the last column is a place that only writing can reach.
    x >= cols && !origin && lines[y] ? paint(lines.slice(0, y + 1)) : `${CSI}${y + 1 - (origin ? top : 0)};${x + 1}H`,
    ...Object.entries(MODES).map(([name, mode]) => CSI + mode + (fact(name) ? 'h' : 'l')),
    ...Object.entries(MOUSE).map(([name, mode]) => (fact(name) ? `${CSI}${mode}h` : '')),
    // The start of an escape sequence whose end is still to come.
    Buffer.from(unescape(unfinished.join('')), 'latin1').toString(),
  ]
  return {
    cols,
    rows,
    alternate,
    patchy: alternate && painted && [3.2, 3.3].includes(fact('version')),
    text: parts.join(''),
  }
}
