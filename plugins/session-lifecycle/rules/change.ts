import { randomUUID } from 'node:crypto'
import type { EventOf, LoggedEvent, NewEvent } from '../../../schemas/events.ts'
import type { Ack, DraftDropped, TextDelta } from '../../../schemas/frames.ts'
import type { Session } from '../../../schemas/session.ts'
import type { Resolution, Stamping } from '../../approval-stamping/index.ts'
import { continues, foldDrafts, type DraftEvent } from '../../../lib/drafts.ts'
import { noteInSummary } from './summary.ts'
import type { LiveDraft, Message, PendingAgentCommand, State, OpenWork } from './state.ts'

/**
 * The next state of a session while the rules work on it, and what must be stored to reach it. It has no effect
 * until it is committed, so a rule refuses a command simply by throwing.
 */
export class Change implements State {
  readonly now: number
  readonly stamping: Stamping
  /** Reading this, unlike reading `session` or `work`, causes no commit. */
  readonly before: State
  drafts: LiveDraft[]
  #next: { session: Session; work: OpenWork; messages: Map<string, Message> } | undefined

  /** What subscribers get, in order. */
  readonly output: (LoggedEvent | TextDelta | DraftDropped)[] = []
  readonly events: LoggedEvent[] = []
  readonly amendments: Resolution['amendment'][] = []
  readonly keys = new Set<string>()
  readonly agentIds: string[] = []
  receipt?: Ack
  /** It stops something, so it must be stored even on a full disk. */
  urgent = false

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

  /** A rule has looked at more than the drafts, so there may be something to store. Most changes are only deltas. */
  get durable() {
    return this.#next !== undefined || this.receipt !== undefined || this.keys.size > 0
  }

  get next(): State {
    return { ...this.before, ...this.#next, drafts: this.drafts }
  }

  #copy() {
    const { session, work, messages } = this.before
    return (this.#next ??= {
      session: { ...session, problem: undefined },
      work: structuredClone(work),
      messages: new Map(messages),
    })
  }

  log<Tag extends LoggedEvent['type']>(event: NewEvent<Tag> & { type: Tag }, key?: string): EventOf<Tag> {
    const logged = { pos: ++this.session.head, ts: this.now, ...event } as unknown as EventOf<Tag>
    this.events.push(logged)
    this.output.push(logged)
    if (key !== undefined) this.keys.add(key)
    this.#foldDrafts(logged)
    noteInSummary(this.session, logged)
    return logged
  }

  notice(level: EventOf<'notice'>['level'], code: string, text: string) {
    this.log({ type: 'notice', level, code, text })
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
