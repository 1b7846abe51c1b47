import { randomUUID } from 'node:crypto'
import type { EventOf, LoggedEvent, NewEvent, Rewound } from '../../../schemas/events.ts'
import type { Ack, DraftDropped, TextDelta } from '../../../schemas/frames.ts'
import type { Session } from '../../../schemas/session.ts'
import type { Resolution, Stamping } from '../../approval-stamping/index.ts'
import { continues, foldDrafts, type DraftEvent } from '../../../lib/drafts.ts'
import { updateSummary } from './summary.ts'
import { updateTodos } from './todos.ts'
import {
  isScheduled,
  keyOf,
  viewOf,
  type LiveDraft,
  type Message,
  type OpenWork,
  type PendingAgentCommand,
  type Queued,
  type State,
} from './state.ts'

/**
 * The next state of a session while the rules work on it, and what must be stored to reach it. It has no effect
 * until it is committed, so a rule refuses a command simply by throwing.
 */
export class Change implements State {
  readonly now: number
  readonly stamping: Stamping
  /** `session`, `work` and `messages` are copied from it on first use, which a change of only deltas is spared. */
  readonly before: State
  drafts: LiveDraft[]
  #next: { session: Session; work: OpenWork; messages: Map<string, Message> } | undefined

  /** What subscribers get, in order. */
  readonly output: (LoggedEvent | TextDelta | DraftDropped)[] = []
  readonly events: LoggedEvent[] = []
  readonly amendments: Resolution['amendment'][] = []
  /** Source keys to store. An agent's own key has the position of the event that it stands for. */
  readonly keys = new Map<string, number | undefined>()
  readonly agentIds: string[] = []
  receipt?: Ack
  /** It stops something, so it must be stored even on a full disk. */
  urgent = false
  /** A turn's message gets no order until extensions let it go. */
  holdsPrompts = false
  /** By position, when a turn really began or ended, if that may be long before `now`. 0 means that nobody knows. */
  readonly saidAt = new Map<number, number>()

  constructor(state: State, stamping: Stamping, now: number) {
    this.now = now
    this.stamping = stamping
    this.before = state
    this.drafts = state.drafts
  }

  get session() {
    return this.#copy().session
  }

  get work() {
    return this.#copy().work
  }

  get messages() {
    return this.#copy().messages
  }

  get view() {
    return viewOf(this)
  }

  /** Whether there is anything to store. Most changes are only deltas. */
  get durable() {
    if (this.events.length + this.keys.size + this.agentIds.length > 0 || this.receipt) return true
    if (!this.#next) return false
    const { session, work } = this.before
    return JSON.stringify([this.session, this.work]) !== JSON.stringify([{ ...session, problem: undefined }, work])
  }

  get next(): State {
    const { session, work, messages } = this.durable ? this.#copy() : this.before
    return { session, work, messages, drafts: this.drafts }
  }

  #copy() {
    const { session, work, messages } = this.before
    return (this.#next ??= {
      session: { ...session, problem: undefined },
      work: structuredClone(work),
      messages: new Map(messages),
    })
  }

  log<Tag extends LoggedEvent['type']>(event: NewEvent<Tag> & { type: Tag }, agentKey?: string): EventOf<Tag> {
    const logged = { pos: ++this.session.head, ts: this.now, ...event } as unknown as EventOf<Tag>
    this.events.push(logged)
    this.output.push(logged)
    if (agentKey !== undefined) this.remember(agentKey, logged.pos)
    this.#foldDrafts(logged)
    updateSummary(this.session, logged)
    updateTodos(this, logged)
    // They were written for a conversation that is gone.
    if (event.type === 'rewound' && (logged as Rewound).conversation) this.holdQueue(isScheduled)
    return logged
  }

  remember(key: string, pos?: number) {
    if (!this.keys.has(key)) this.keys.set(key, pos)
  }

  /** Sets what the agent is told with its next message. */
  brief(text: string | undefined) {
    this.work.briefing = text ? { text } : undefined
  }

  /** Sets the conversation that the next agent resumes. With none, it starts afresh. */
  setAgentSession(agentSessionId: string | undefined) {
    this.session.agentSessionId = agentSessionId
    this.work.forkOf = undefined
    if (agentSessionId !== undefined) this.agentIds.push(agentSessionId)
  }

  /** Has the agent exit once this is committed. Its successor gets the orders that follow. */
  retireAgent() {
    if (this.work.agent) this.work.agent.retired = true
  }

  setExtensionState(name: string, state: unknown) {
    this.work.extensions = { ...this.work.extensions, [name]: state }
  }

  /** Opens an extension's own card. No agent hears of its answer, which the extension sees in `commanded`. */
  ask(request: NewEvent<'approval_request'>) {
    this.remember(keyOf('approval', request.id))
    this.work.approvals.push({ ...this.stamping.open(this.log(request)), own: true })
  }

  /** Keeps queued messages from running until `resume_queue`. By default, those for later keep their time. */
  holdQueue(which: (item: Queued) => boolean = (item) => !isScheduled(item)) {
    for (const item of this.work.queue.filter(which)) {
      item.steer = false
      if (item.stage === 'waiting') item.stage = 'held'
    }
  }

  order(order: PendingAgentCommand) {
    this.work.orders.push({ id: randomUUID(), order })
  }

  stream(delta: TextDelta) {
    this.#foldDrafts(delta)
    const last = this.output.at(-1)
    if (last?.type === 'text_delta' && continues(last, delta)) last.text += delta.text
    else this.output.push({ ...delta })
  }

  dropDraft(id: string) {
    const draft = this.drafts.find((each) => each.id === id)
    if (!draft) return
    draft.life.dropped = true
    this.#foldDrafts({ type: 'draft_dropped', id })
    this.output.push({ type: 'draft_dropped', id })
  }

  #foldDrafts(event: DraftEvent) {
    this.drafts = foldDrafts<Pick<LiveDraft, 'life' | 'resets'>>(this.drafts, event, ({ reset }, old) => ({
      life: old?.life ?? { dropped: false },
      resets: (old?.resets ?? 0) + (reset ? 1 : 0),
    }))
  }

  resolve({ event, amendment }: Resolution) {
    this.work.approvals = this.work.approvals.filter(({ id }) => id !== event.id)
    this.amendments.push(amendment)
    return this.log(event)
  }
}
