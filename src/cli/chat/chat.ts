import { hasEnded, type Conversation } from '../../client/index.ts'
import { ignore } from '../../client/platform.ts'
import { markRead } from '../../client/read-mark.ts'
import { Fetcher, opened, loadBackTo } from '../history.ts'
import { within, type FoundSession, type Machine } from '../machines/machine.ts'
import { note } from '../output.ts'
import { aside, indent, paragraph, type Page } from '../text/items.ts'
import { chop, clip } from '../text/layout.ts'
import { ScrollbackWriter } from '../text/scrollback-writer.ts'
import { banner, shortId } from '../text/sessions.ts'
import { cyan, dim, red, yellow } from '../text/style.ts'
import { Composer } from './composer.ts'
import { suggestions } from './slash.ts'
import { activityRows, footer, isBusy, SPINNER_MS, troubleRows, waitingRows } from './status.ts'
import { Terminal, type KeyPress } from './terminal.ts'

const FRAME_MS = 16
const REPORT_EVERY_MS = 10_000
const MOST_SUGGESTIONS = 6

/** One attached session: the history goes into the scrollback, and the present is redrawn below it. */
class Chat {
  #machine: Machine
  #chat: Conversation
  #cwd: string
  #writer = new ScrollbackWriter()
  #fetcher: Fetcher
  #composer: Composer
  #terminal: Terminal
  #pendingRows: string[]
  #tail: string[] = []
  #timer: { handle: NodeJS.Timeout; due: number } | undefined
  #closed = false
  #reportedAt = 0
  #marking: Promise<unknown> | undefined

  constructor({ machine, session }: FoundSession, chat: Conversation, opening: string[], detach: () => void) {
    const redraw = () => this.#drawIn(FRAME_MS)
    const say = (rows: string[]) => this.#pendingRows.push('', ...indent(rows.map(dim)))
    this.#machine = machine
    this.#chat = chat
    this.#cwd = session.cwd
    this.#pendingRows = opening
    this.#fetcher = new Fetcher(chat, redraw)
    this.#composer = new Composer({ client: machine.client, chat, say, detach }, redraw)
    this.#terminal = new Terminal(
      (press) => this.#press(press),
      () => this.#draw(),
    )
    chat.subscribe(redraw)
    this.#draw()
    this.#markRead()
  }

  async close() {
    this.#closed = true
    this.#draw()
    clearTimeout(this.#timer?.handle)
    this.#terminal.draw(this.#tail, { rows: [], cursor: { row: 0, column: 0 } })
    this.#terminal.close()
    await within(1000, Promise.all([this.#reportPresence(false), this.#marking]))
  }

  /** A key shows that the user is here, which spares their phone a notification. */
  #reportPresence(here: boolean) {
    if (here ? Date.now() - this.#reportedAt < REPORT_EVERY_MS : this.#reportedAt === 0) return
    this.#reportedAt = Date.now()
    const presence = { page: `terminal-${process.pid}`, sessionId: here ? this.#chat.id : undefined }
    return this.#machine.client.reportPresence(presence).catch(ignore)
  }

  /** Attaching, or a key, shows that the end of the last turn has been seen. */
  #markRead() {
    const { live, session } = this.#chat.view
    if (live && session) this.#marking = markRead(this.#machine.client, session) ?? this.#marking
  }

  #press(press: KeyPress) {
    this.#markRead()
    if (press.name !== 'ctrl-d') void this.#reportPresence(true)
    if (press.name === 'ctrl-z') this.#terminal.suspend()
    else if (press.name === 'ctrl-l') this.#terminal.clear()
    else this.#composer.handle(press)
    this.#drawIn(0)
  }

  #drawIn(ms: number) {
    const due = performance.now() + ms
    if (this.#closed || (this.#timer && this.#timer.due <= due)) return
    clearTimeout(this.#timer?.handle)
    this.#timer = { handle: setTimeout(() => this.#draw(), ms), due }
  }

  /** The rows that have become final. While something is being fetched for them, the screen keeps what it had. */
  #finished(page: Page) {
    const { view } = this.#chat
    const requests = view.approvals.flatMap(({ event }) => (event.full ? event : []))
    const pending = this.#pendingRows.splice(0)
    if (!this.#fetcher.has(this.#writer.through, () => [...this.#writer.shortened(view, false), ...requests]))
      return pending
    const rows = this.#writer.take(view, page)
    this.#tail = this.#writer.tail(view, page)
    return [...pending, ...rows]
  }

  #draw() {
    clearTimeout(this.#timer?.handle)
    this.#timer = undefined
    if (this.#terminal.resizing && !this.#closed) return
    const { view } = this.#chat
    const { width, height } = this.#terminal
    const page = { width, cwd: this.#cwd, full: false }
    const composer = this.#composer
    const finished = this.#finished(page)
    // Only here, so that a request is on the screen before a key can answer it.
    composer.sync()

    const { answering, editor, failure } = composer
    const mark = answering ? yellow('›') : cyan('›')
    const input = editor.frame(mark, width, Math.max(1, Math.floor(height / 3)), answering?.placeholder)
    const below = failure
      ? paragraph(failure, width, red('!'))
      : this.#hints().map((row) => clip(`  ${dim(row)}`, width))
    const state = [...activityRows(view, page), ...waitingRows(view, width), ...troubleRows(view, this.#machine, width)]
    const room = height - input.rows.length - below.length - state.length - 3
    const card = composer.card?.render(this.#cwd, width, room) ?? { finished: [], rows: [] }
    const sections = [card.rows, state].flatMap((rows) => (rows.length > 0 ? ['', ...rows] : []))
    const above = [...this.#tail, ...sections, ''].slice(-height).flatMap((row) => chop(row, width))
    this.#terminal.draw([...finished, ...card.finished], {
      rows: [...above, ...input.rows, ...below],
      cursor: { ...input.cursor, row: above.length + input.cursor.row },
    })
    if (isBusy(view)) this.#drawIn(SPINNER_MS)
  }

  #hints() {
    const { answering, card, editor, agentCommands } = this.#composer
    const { view } = this.#chat
    const offered = suggestions(editor.text, answering ? [] : agentCommands).slice(0, MOST_SUGGESTIONS)
    if (offered.length > 0) return offered
    const files = answering ? [] : this.#composer.mentions.rows
    if (files.length > 0) return files
    if (!card) return [footer(view)]
    if (!answering) return ['Tab answers the request · Enter sends your message']
    const more = view.approvals.length > 1 ? `${view.approvals.length - 1} more after this · ` : ''
    return [answering.consequence || `${more}Enter confirms · Tab writes a message · Esc stops`]
  }
}

/** Stays in the session until the user detaches. */
export async function attachTo(found: FoundSession, wholeHistory = false) {
  const width = process.stdout.columns - 1
  const { machine, session, stale } = found
  const chat = machine.client.open(session.id)
  await machine.use(async () => {
    await (stale ? chat.until((view) => !view.loading) : opened(chat))
    if (wholeHistory && chat.view.live) await loadBackTo(chat, 0)
  })
  const earlier = `Earlier history is left out. \`holdfast transcript ${shortId(session)}\` prints it all.`
  const opening = ['', ...banner(found, width), ...(chat.view.truncated ? ['', ...aside(earlier, width)] : [])]

  let screen: Chat | undefined
  await new Promise<unknown>((resolve) => {
    screen = new Chat(found, chat, opening, () => resolve(undefined))
    void chat.until(({ connection }) => hasEnded(connection)).then(resolve)
  })
  await screen?.close()
  const { connection, problem, session: latest = session } = chat.view
  chat.close()
  if (hasEnded(connection)) throw new Error(machine.explain(problem))
  await machine.remember(latest)
  note(`\nDetached. \`holdfast attach ${shortId(session)}\` comes back to it.`)
  if (connection === 'offline' && machine.client.view.outbox.some(({ sessionId }) => sessionId === session.id))
    note(`What is unsent goes with the next command that reaches ${machine.name}.`)
}
