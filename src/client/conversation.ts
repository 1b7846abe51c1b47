import { isPlanned } from '../../lib/session-state.ts'
import { isPrompt } from '../../lib/turns.ts'
import type { RewindPreview } from '../../schemas/checkpoints.ts'
import type { CommandOf } from '../../schemas/commands.ts'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import type { WaitingMessage } from '../../schemas/fleet.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { Transcript } from '../../schemas/http.ts'
import type { Outline, OutlineQuery } from '../../schemas/outline.ts'
import { allEvents } from './event-lines.ts'
import { Feed, type ClientDeps } from './feed.ts'
import { HoldfastError, sessionPath, type Problem, type Query } from './http.ts'
import { Observable } from './observable.ts'
import { attachmentRefs, type Upload } from './outgoing.ts'
import { ignore, randomId } from './platform.ts'
import { hasEnded, type Connection } from './socket.ts'
import { createViewer, type Gap, type View } from './view.ts'
import { WarmUp } from './warm-up.ts'

export interface ConversationView extends View {
  connection: Connection
  /** Why it is `offline`, or has ended. */
  problem: Problem | undefined
  /** There is nothing to show yet, from the cache or the server. */
  loading: boolean
}

export interface OpenOptions {
  /** How many bytes of history an empty screen asks for. `Infinity` is all that the server replays. */
  tail?: number
  /** For a reader of everything: most shortened events of the history come whole, with no request each. */
  whole?: boolean
  /** With `false`, the device's copy is neither used nor updated, so that the replay is only `tail`. */
  cache?: boolean
  /** As `showAt`. */
  at?: number
}

export interface PageOptions {
  /** Whole turns without their steps, which become `gaps`. */
  folded?: boolean
}

export interface SendOptions extends Partial<
  Pick<CommandOf<'send'>, 'id' | 'delivery' | 'attachments' | 'at' | 'replaces'>
> {
  /** Kept in the outbox, and uploaded before the message is sent. */
  files?: Upload[]
}

/** `seen` is the newest `pos` that the user decided on: the view's `head`, unless a preview's is given. */
export type RewindOptions = Partial<Omit<CommandOf<'rewind'>, 'type' | 'to'>>

/** `text` and `attachments` replace the message's own. */
export type ResendOptions = Omit<RewindOptions, 'conversation' | 'id'> &
  Partial<Pick<CommandOf<'send'>, 'id' | 'text' | 'attachments'>>

const PAGE_BYTES = 128 * 1024
/** A preview reads the whole folder. */
const PREVIEW_TIMEOUT_MS = 120_000

/** One open session. Its commands go through the outbox; each resolves with its ack or rejects with its refusal. */
export class Conversation extends Observable<ConversationView> {
  readonly id: string
  #deps: ClientDeps
  #feed: Feed
  #whole: boolean | undefined
  #viewer = createViewer()
  #warmUp = new WarmUp()
  #paging = new Map<string, Promise<void>>()
  /** Counts moves to another place in history, so that a page for the last place is dropped. */
  #moves = 0

  constructor(deps: ClientDeps, id: string, { tail = PAGE_BYTES, whole, cache = true, at }: OpenOptions = {}) {
    super(deps.schedule)
    this.id = id
    this.#deps = deps
    this.#whole = whole
    this.#feed = new Feed(deps, id, { tail, whole, cache }, () => this.changed())
    if (at !== undefined) this.showAt(at).catch(ignore)
  }

  protected build(): ConversationView {
    const { state, socket, sent } = this.#feed
    const unsent = this.#deps.outbox.list.entries.filter(({ sessionId }) => sessionId === this.id)
    const connection = socket?.connection ?? 'connecting'
    return {
      ...this.#viewer(state, [...sent, ...unsent]),
      connection,
      problem: connection === 'connecting' ? undefined : socket?.problem,
      loading:
        state.events.length === 0 &&
        !isPlanned(state.session) &&
        (connection === 'connecting' || connection === 'open'),
    }
  }

  /** Resolves once the replay is over. Rejects if the connection ends for good before that. */
  async ready(): Promise<void> {
    const { live, problem } = await this.until((view) => (view.live || hasEnded(view.connection)) && view)
    if (!live) throw problem ?? new HoldfastError('closed', 'The conversation was closed.')
  }

  /** Call it at each key of a message. The server then starts the agent, so that the reply comes sooner. */
  warmUp() {
    if (!this.view.running) this.#warmUp.send(this.#deps.remote, sessionPath(this.id, '/warm-up'))
  }

  send(text: string, { files, ...rest }: SendOptions = {}): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'send', text, ...rest }, files)
  }

  answer(
    approvalId: string,
    optionId: string,
    extra: Pick<CommandOf<'answer'>, 'answers' | 'message'> = {},
  ): Promise<Ack> {
    const request = this.view.approvals.find(({ event }) => event.id === approvalId)?.event
    if (request?.full && request.options.find(({ id }) => id === optionId)?.effect !== 'deny')
      return Promise.reject(new HoldfastError('not_whole', 'Load the whole request before you allow it.'))
    return this.#deps.outbox.add(this.id, { type: 'answer', approvalId, optionId, ...extra })
  }

  /** Stop. However late it arrives, it holds the messages that wait now, and spares any other turn that began since. */
  interrupt(): Promise<Ack> {
    const { state, sent } = this.#feed
    const seen = Math.max(state.cursor?.pos ?? 0, state.session?.head ?? 0, ...sent.map(({ eventPos = 0 }) => eventPos))
    const holds = state.queue.length > 0 ? state.queue.map(({ id }) => id) : undefined
    return this.#deps.outbox.add(this.id, { type: 'interrupt', seen: seen || undefined, holds })
  }

  /** Ends one of `session.tasks`, and leaves the rest. */
  stopTask(taskId: string): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'stop_task', taskId })
  }

  reconnectMcp(server: string): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'reconnect_mcp', server })
  }

  /** Withdraws a message from the queue or the outbox. `already_taken` means too late. */
  cancel(messageId: string): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'cancel', messageId })
  }

  /** The whole text and the attachments of a message in the session's `waiting`, which has only its start. */
  waitingMessage(messageId: string) {
    const query = { session: this.id, id: messageId }
    return this.#deps.remote.request<WaitingMessage>('GET', '/v1/fleet/waiting', { query })
  }

  resumeQueue(): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'resume_queue' })
  }

  configure(settings: Omit<CommandOf<'configure'>, 'type' | 'id'>): Promise<Ack> {
    return this.#deps.outbox.add(this.id, { type: 'configure', ...settings })
  }

  /** What a rewind would touch. Give its `seen` to the rewind, so that no turn since then is undone. */
  async previewRewind(to: number): Promise<RewindPreview & { seen: number }> {
    const seen = this.view.head
    const options = { query: { to }, timeout: PREVIEW_TIMEOUT_MS }
    const preview = await this.#deps.remote.request<RewindPreview>('GET', sessionPath(this.id, '/rewind'), options)
    return { ...preview, seen }
  }

  /** Goes back to just before `to`. However late it arrives, it undoes no turn that began since: that is `rewind_stale`. */
  rewind(to: number, options: RewindOptions = {}): Promise<Ack> {
    return this.#deps.outbox.add(this.id, this.#rewindCommand(to, options))
  }

  /** Rewinds to a message and sends it again: a retry or, with `text`, an edit. If the rewind is refused, so is the message. */
  async resend(message: EventOf<'user_message'>, options: ResendOptions = {}): Promise<Ack> {
    const kept = message.attachments && attachmentRefs(message.attachments)
    const { id, text: edited, attachments = kept, ...parts } = options
    const rewind = this.#rewindCommand(message.pos, parts)
    const text = edited ?? (await this.loadWhole(message)).text
    // The server would refuse it only after the rewind.
    if (!text.trim() && !attachments?.length) throw new HoldfastError('empty_message', 'The message is empty.')
    return this.#deps.outbox.add(this.id, { type: 'send', id, text, attachments }, [], rewind)
  }

  /** The whole message that began the turn which holds `pos`, however far back. Nothing if the agent began it. */
  async promptOf(pos: number): Promise<EventOf<'user_message'> | undefined> {
    const { events, oldest } = this.#feed.state
    let page = events.filter((event) => event.pos >= oldest && event.pos <= pos)
    for (let before = pos + 1; before > 1; page = []) {
      if (page.length === 0) page = (await this.#transcript({ before, bytes: PAGE_BYTES })).events
      const found = page.findLast((event) => isPrompt(event) || (event.type === 'turn_end' && event.pos < pos))
      if (found) return found.type === 'user_message' ? this.loadWhole(found) : undefined
      before = page[0]?.pos ?? 1
    }
    return undefined
  }

  /** With `Infinity`, it loads all that is older, and folds none of it. */
  async loadOlder(bytes = PAGE_BYTES, { folded }: PageOptions = {}): Promise<void> {
    const { excerpt, oldest } = this.#feed.state
    if (this.view.truncated) await this.#page({ before: excerpt?.[0]?.pos ?? oldest, bytes, folded })
  }

  async loadNewer(bytes = PAGE_BYTES, { folded }: PageOptions = {}): Promise<void> {
    const { excerpt } = this.#feed.state
    if (excerpt) await this.#page({ after: excerpt.at(-1)!.pos, bytes, folded })
  }

  /** Loads a page of a gap, from one of its ends. */
  async loadGap({ from, to }: Gap, end: 'start' | 'end' = 'start', bytes = PAGE_BYTES): Promise<void> {
    await this.#page(end === 'start' ? { after: from - 1, bytes } : { before: to + 1, bytes })
  }

  /** The newest prompts, for `showAt`. */
  outline(query: OutlineQuery = {}): Promise<Outline> {
    return this.#deps.remote.request('GET', sessionPath(this.id, '/outline'), { query })
  }

  /** Whether the event at `pos` is here, and joined to the newest. */
  has(pos: number) {
    const { events, oldest } = this.#feed.state
    return pos >= oldest && events.some((event) => event.pos === pos)
  }

  /** Brings the event at `pos` into `items`: if it is far back, as an excerpt of the history around it. */
  async showAt(pos: number, { folded }: PageOptions = {}): Promise<void> {
    const move = ++this.#moves
    if (!this.#feed.state.cursor || pos < this.#feed.state.oldest) await this.ready()
    if (move !== this.#moves) return
    if (this.has(pos) || pos > this.view.head) return this.showLatest()
    const bytes = PAGE_BYTES / (folded ? 8 : 2)
    await this.#page({ before: pos, bytes, folded }, { after: pos - 1, bytes, folded })
  }

  showLatest() {
    this.#moves++
    this.#feed.apply({ local: 'latest' })
  }

  /** Fetches a shortened event whole. The view then has it, without `full`. */
  async loadWhole<Event extends LoggedEvent>(event: Event): Promise<Event> {
    const { full, ...short } = event
    if (!full) return event
    const { epoch } = this.#feed.state
    const path = sessionPath(this.id, `/blobs/${encodeURIComponent(full.blob)}`)
    const whole = { ...short, ...(await this.#deps.remote.request<Event>('GET', path)) }
    if (epoch === this.#feed.state.epoch) this.#feed.apply({ local: 'whole', event: whole })
    return whole
  }

  close() {
    this.#feed.close()
  }

  #rewindCommand(to: number, { id = randomId(), seen = this.view.head, ...parts }: RewindOptions): CommandOf<'rewind'> {
    return { type: 'rewind', id, to, seen, ...parts }
  }

  async #transcript(asked: Query): Promise<Transcript> {
    const { remote } = this.#deps
    const [path, query] = [sessionPath(this.id, '/transcript'), { ...asked, whole: this.#whole }]
    if (asked.bytes !== Infinity || asked.before === undefined) return remote.request('GET', path, { query })
    return { events: await allEvents(remote, path, { before: asked.before, whole: this.#whole }) }
  }

  /** Asking again for what is on its way, as a scroll handler does, costs nothing. */
  #page(...queries: Query[]) {
    const place = () => `${this.#feed.state.epoch} ${this.#moves}`
    const asked = place()
    const key = asked + JSON.stringify(queries)
    const load = async () => {
      const asking = queries.map((query) => this.#transcript(query))
      const pages = await Promise.all(asking).finally(() => this.#paging.delete(key))
      if (place() !== asked) return
      const folded = pages.flatMap(({ skipped }) => skipped ?? [])
      const skipped = folded[0] && {
        steps: folded.flatMap(({ steps }) => steps),
        failed: folded.flatMap(({ failed }) => failed),
      }
      this.#feed.apply({ local: 'page', events: pages.flatMap(({ events }) => events), skipped })
    }
    if (!this.#paging.has(key)) this.#paging.set(key, load())
    return this.#paging.get(key)
  }
}
