import { FitAddon } from '@xterm/addon-fit'
import { Unicode11Addon } from '@xterm/addon-unicode11'
import { WebLinksAddon } from '@xterm/addon-web-links'
import { Terminal, type ITheme } from '@xterm/xterm'
import { TERMINAL_LIMITS } from '../../../schemas/limits.ts'
import { styleWithinPolicy } from './within-policy.ts'

/** Each colour that the app's own styles have a name for. */
const COLOURS: Partial<Record<keyof ITheme, string>> = {
  background: 'page',
  foreground: 'text',
  cursor: 'accent',
  cursorAccent: 'on-accent',
  selectionBackground: 'line-strong',
  red: 'danger',
  green: 'added',
  yellow: 'attention',
  blue: 'name',
  magenta: 'keyword',
  cyan: 'accent',
}

function themeOf(host: HTMLElement): ITheme {
  const style = getComputedStyle(host)
  return Object.fromEntries(Object.entries(COLOURS).map(([key, name]) => [key, style.getPropertyValue(`--${name}`)]))
}

/** tmux answers what a program asks of its terminal. A second answer, from each device, would arrive as typing. */
function leaveQuestionsToTmux({ parser }: Terminal) {
  for (const prefix of [undefined, '>']) parser.registerCsiHandler({ prefix, final: 'c' }, () => true)
  for (const prefix of [undefined, '?']) {
    parser.registerCsiHandler({ prefix, final: 'n' }, () => true)
    parser.registerCsiHandler({ prefix, intermediates: '$', final: 'p' }, () => true)
  }
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true)
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.includes('?'))
}

/** The keys that are not the shell's. */
function takeShortcut(event: KeyboardEvent) {
  if (event.type !== 'keydown' || !event.shiftKey) return false
  if (event.key === 'Escape') document.querySelector<HTMLElement>('main .back')?.focus()
  else if (event.ctrlKey && event.code === 'KeyC') document.execCommand('copy')
  else return false
  event.preventDefault()
  return true
}

/** xterm.js knows only the wheel. A drag scrolls back, or turns the wheel for a program that takes it. */
function scrollByTouch(terminal: Terminal, host: HTMLElement) {
  let from = 0
  host.addEventListener('pointerdown', ({ clientY }) => (from = clientY))
  host.addEventListener('pointermove', ({ pointerType, isPrimary, clientX, clientY }) => {
    const { element, rows, buffer, modes } = terminal
    if (pointerType !== 'touch' || !isPrimary || !element) return
    const lineHeight = element.clientHeight / rows
    const lines = Math.trunc((from - clientY) / lineHeight)
    from -= lines * lineHeight
    if (buffer.active.type === 'normal' && modes.mouseTrackingMode === 'none') return terminal.scrollLines(lines)
    const turn = { clientX, clientY, deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE }
    for (let left = Math.abs(lines); left > 0; left--) element.dispatchEvent(new WheelEvent('wheel', turn))
  })
}

/** An xterm in `host`, in the app's colours. */
export function openEmulator(host: HTMLElement) {
  const { fontFamily, fontSize } = getComputedStyle(host)
  const terminal = new Terminal({
    allowProposedApi: true,
    scrollback: TERMINAL_LIMITS.scrollback,
    fontFamily,
    fontSize: parseFloat(fontSize),
    lineHeight: 1.15,
    // Programs choose their colours for a dark background.
    minimumContrastRatio: 4.5,
    macOptionClickForcesSelection: true,
    theme: themeOf(host),
  })
  const fit = new FitAddon()
  for (const addon of [fit, new Unicode11Addon(), new WebLinksAddon()]) terminal.loadAddon(addon)
  terminal.unicode.activeVersion = '11'
  terminal.attachCustomKeyEventHandler((event) => !takeShortcut(event))
  leaveQuestionsToTmux(terminal)
  const removeStyles = styleWithinPolicy()
  terminal.open(host)
  scrollByTouch(terminal, host)

  // At a taller device's size, the cursor's row is kept in view.
  terminal.onWriteParsed(() => {
    const bottom = ((terminal.buffer.active.cursorY + 1) / terminal.rows) * host.scrollHeight
    host.scrollTop = bottom - host.clientHeight
  })

  const scheme = matchMedia('(prefers-color-scheme: dark)')
  const recolour = () => void (terminal.options.theme = themeOf(host))
  scheme.addEventListener('change', recolour)

  return {
    terminal,
    /** The size that would fill `host`. */
    room() {
      const { cols, rows } = fit.proposeDimensions() ?? terminal
      return { cols: Math.min(cols || 80, TERMINAL_LIMITS.cols), rows: Math.min(rows || 24, TERMINAL_LIMITS.rows) }
    },
    close() {
      scheme.removeEventListener('change', recolour)
      terminal.dispose()
      removeStyles()
    },
  }
}
