// A client is sent output only as fast as it says that it draws it, so that no buffer on the way holds much. One that
// falls behind is not waited for: its output is turned off in tmux, and it gets pictures of the screen until the flood
// is over, then the scrollback, then output again. So a flood costs the server little, and Ctrl-C shows at once.
import { setTimeout as sleep } from 'node:timers/promises'
import type { TerminalFrame } from '../../schemas/terminal.ts'
import type { Peer } from '../sockets/index.ts'
import { cut } from '../../lib/text.ts'
import type { Control } from './control.ts'
import { askHistory, askPicture, askRedraw, linesToRestore, pictureOf, type Picture } from './picture.ts'

/** In characters, each of which is at most 6 bytes of JSON: one frame's text, and about all that may be undrawn. */
const WINDOW = 16 * 1024
/** What may wait in the server for a client, and for how long. */
const BACKLOG = { characters: 256 * 1024, ms: 250 }
/** A flood is over when there is no more output than this between two pictures. */
const CALM = { characters: 2048, ms: 100 }

// oxlint-disable-next-line no-control-regex
const LEAVES_ALTERNATE = /\x1b\[\?(?:\d+;)*(?:47|1047|1049)(?:;\d+)*l/

/** Keeps one client's screen like the shell's. */
export class Feed {
  readonly #control: Control
  readonly #peer: Peer
  /** `skimming` counts output and drops it. `asking` drops it, since the picture that is on its way will hold it. */
  #mode: 'live' | 'skimming' | 'asking' = 'asking'
  #shown: Omit<Picture, 'text'> | undefined
  #backlog = ''
  #backlogSince = 0
  #dropped = 0
  #recent = ''
  /** Marks, which count the characters that were sent. */
  #sent = 0
  #drawn = 0
  #pictureEnd = 0
  #onDrawn: (() => void) | undefined

  constructor(control: Control, peer: Peer) {
    this.#control = control
    this.#peer = peer
    control.on('output', (text) => this.#onOutput(text))
    // tmux and the client would rewrap differently.
    control.on('resized', (size) => {
      if (this.#mode === 'live' && size !== `${this.#shown?.cols}x${this.#shown?.rows}`) void this.restore()
    })
  }

  drawn(mark: number) {
    this.#drawn = Math.min(Math.max(mark, this.#drawn), this.#sent)
    if (this.#drawn === this.#sent) this.#onDrawn?.()
    this.#forward()
  }

  /** If the socket or tmux closes meanwhile, this never ends, and is collected with them. */
  async restore({ flooded = false } = {}) {
    this.#mode = 'skimming'
    this.#backlog = ''
    this.#dropped = 0
    await this.#caughtUp()
    if (flooded) await this.#skim()
    const { pane } = this.#control
    await this.#show(linesToRestore(await this.#control.ask(askHistory(pane))), 'live')
    // After a flood, the redrawing could be the next one.
    if (this.#shown?.patchy && !flooded) this.#control.run(askRedraw(pane))
  }

  async #skim() {
    do {
      await this.#show(0, 'skimming')
      await sleep(CALM.ms)
      await this.#caughtUp()
    } while (this.#dropped > CALM.characters)
  }

  async #caughtUp() {
    if (this.#drawn < this.#sent) await new Promise<void>((done) => (this.#onDrawn = done))
    await this.#peer.room()
  }

  #show(scrollback: number, next: 'live' | 'skimming') {
    const { pane } = this.#control
    this.#mode = 'asking'
    return new Promise<void>((done) => {
      this.#control.run([`refresh-client -A '${pane}:continue'`, ...askPicture(pane, scrollback)], (replies) => {
        const { text, ...shown } = pictureOf(replies.slice(1))
        const { cols, rows } = (this.#shown = shown)
        for (let rest = text; rest;) {
          const part = cut(rest, WINDOW)
          rest = rest.slice(part.length)
          this.#sent += part.length
          this.#send({ type: 'terminal_screen', cols, rows, text: part, last: !rest, mark: this.#sent })
        }
        this.#pictureEnd = this.#sent
        this.#recent = text.slice(-32)
        this.#dropped = 0
        this.#mode = next
        done()
      })
    })
  }

  #onOutput(text: string) {
    if (this.#mode === 'skimming' && this.#dropped <= CALM.characters) {
      this.#dropped += text.length
      if (this.#dropped > CALM.characters) this.#control.run([`refresh-client -A '${this.#control.pane}:pause'`])
    }
    if (this.#mode !== 'live') return
    if (this.#shown?.alternate) {
      // The client has never had what the full-screen program hid.
      if (LEAVES_ALTERNATE.test(this.#recent + text)) return void this.restore()
      this.#recent = (this.#recent + text).slice(-32)
    }
    if (!this.#backlog) this.#backlogSince = performance.now()
    this.#backlog += text
    this.#forward()
  }

  #forward() {
    const late = () => performance.now() - this.#backlogSince > BACKLOG.ms && this.#backlog.length > WINDOW
    if (this.#backlog.length > BACKLOG.characters || late()) return void this.restore({ flooded: true })
    while (this.#backlog && this.#hasRoom()) {
      const text = cut(this.#backlog, WINDOW)
      this.#backlog = this.#backlog.slice(text.length)
      this.#send({ type: 'terminal_output', text, mark: (this.#sent += text.length) })
    }
  }

  /** A client that says it has drawn what it has not even read gains nothing by it. */
  #hasRoom() {
    return this.#sent - Math.max(this.#drawn, this.#pictureEnd) < WINDOW && !this.#peer.full
  }

  #send(frame: TerminalFrame) {
    this.#peer.send(frame)
  }
}
