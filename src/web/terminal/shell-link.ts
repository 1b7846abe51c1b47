import { signal } from '@preact/signals'
import type { Terminal } from '@xterm/xterm'
import { t } from '../../../lib/i18n/index.ts'
import { TERMINAL_LIMITS } from '../../../schemas/limits.ts'
import type { Client, Connection, Socket, TerminalFrame } from '../../client/index.ts'
import { toast } from '../ui/toasts.tsx'
import { openEmulator } from './emulator.ts'

const RESIZE_DELAY_MS = 100
const FOCUS_REPORTS = ['\x1b[I', '\x1b[O']

/** A code point is at most two of the characters that the limit counts. */
const PIECES = new RegExp(`.{1,${TERMINAL_LIMITS.input / 2}}`, 'gsu')

const withCtrl = (text: string) => (/^[ @-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text)

type Size = { cols: number; rows: number }

const same = (one: Size, other?: Size) => one.cols === other?.cols && one.rows === other.rows

export interface ShellProblem {
  code: string
  message: string
}

/** An xterm that shows a session's shell. The shell has one size: that of the device that was last used. */
export class ShellLink {
  readonly terminal: Terminal
  /** `live` once the screen is the shell's. */
  readonly state = signal<Connection | 'live'>('connecting')
  /** Why there is no connection. */
  shellProblem: ShellProblem | undefined
  /** The size is this device's. */
  readonly fits = signal(true)
  /** The key row's Ctrl is held for the next key. */
  readonly ctrl = signal(false)
  readonly #emulator: ReturnType<typeof openEmulator>
  readonly #socket: Socket<TerminalFrame>
  readonly #resizes: ResizeObserver
  #resizing: ReturnType<typeof setTimeout> | undefined
  /** The size that this device last asked for. */
  #asked: Size | undefined
  #screenText = ''
  #connections = 0

  constructor(client: Client, path: string, host: HTMLElement) {
    this.#emulator = openEmulator(host)
    const terminal = (this.terminal = this.#emulator.terminal)
    this.#socket = client.socket<TerminalFrame>({
      path: `${path}/socket`,
      probe: path,
      // A device that merely reconnects takes the size from nobody.
      query: () => (this.fits.value && !document.hidden ? (this.#asked = this.#emulator.room()) : {}),
      onFrame: (frame) => this.#onFrame(frame),
      onChange: (connection, problem) => {
        this.#connections++
        this.#screenText = ''
        if (connection !== 'closed' || !this.shellProblem) this.shellProblem = problem
        this.state.value = connection
      },
    })

    terminal.onData((text) => this.#type(text))
    terminal.onBinary((text) => this.#socket.send({ type: 'terminal_input', text, binary: true }))
    const onPaste = (event: ClipboardEvent) => {
      event.preventDefault()
      event.stopPropagation()
      this.paste(event.clipboardData?.getData('text/plain') ?? '')
    }
    terminal.element?.addEventListener('paste', onPaste, { capture: true })

    this.#resizes = new ResizeObserver(() => {
      clearTimeout(this.#resizing)
      this.#resizing = setTimeout(() => this.#fitToHost(), RESIZE_DELAY_MS)
    })
    this.#resizes.observe(host, { box: 'border-box' })
  }

  claimSize() {
    this.#asked = this.#emulator.room()
    this.fits.value = true
    this.#socket.send({ type: 'terminal_resize', ...this.#asked })
  }

  paste(text: string) {
    if (text.length > TERMINAL_LIMITS.paste)
      return toast({ text: t('That is too much to paste. The limit is a million characters.') })
    this.terminal.scrollToBottom()
    this.#enter('terminal_paste', text.replaceAll('\r\n', '\n'))
  }

  close() {
    clearTimeout(this.#resizing)
    this.#resizes.disconnect()
    this.#socket.close()
    this.#emulator.close()
  }

  #fitToHost() {
    if (this.fits.value && !same(this.#emulator.room(), this.#asked)) this.claimSize()
  }

  #type(text: string) {
    if (FOCUS_REPORTS.includes(text)) return void this.#socket.send({ type: 'terminal_input', text })
    this.#enter('terminal_input', this.ctrl.value ? withCtrl(text) : text)
    this.ctrl.value = false
  }

  /** Input is dropped while offline, not queued: keys must not reach a screen that the user has not seen. */
  #enter(type: 'terminal_input' | 'terminal_paste', whole: string) {
    if (!this.fits.value) this.claimSize()
    for (const [text] of whole.matchAll(PIECES)) this.#socket.send({ type, text })
  }

  #onFrame(frame: TerminalFrame) {
    if (frame.type === 'error') this.shellProblem = frame
    else if (frame.type === 'terminal_output') this.#draw(frame.text, frame.mark)
    else if (frame.type === 'terminal_screen') {
      this.#screenText += frame.text
      if (frame.last) this.#replace(frame)
    }
  }

  #draw(text: string, mark: number, then?: () => void) {
    const connection = this.#connections
    this.terminal.write(text, () => {
      if (connection !== this.#connections) return
      this.#socket.send({ type: 'terminal_drawn', mark })
      then?.()
    })
  }

  #replace(screen: Size & { mark: number }) {
    const { terminal } = this
    const { baseY, viewportY } = terminal.buffer.active
    terminal.resize(screen.cols, screen.rows)
    this.fits.value = same(screen, this.#asked) || same(screen, this.#emulator.room())
    this.#fitToHost()
    this.#draw(this.#screenText, screen.mark, () => {
      if (viewportY < baseY) terminal.scrollToLine(terminal.buffer.active.baseY - (baseY - viewportY))
      this.state.value = 'live'
    })
    this.#screenText = ''
  }
}
