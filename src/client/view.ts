import { timeOf } from '../../lib/turns.ts'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import type { Skipped } from '../../schemas/outline.ts'
import type { Session } from '../../schemas/session.ts'
import { fold, messageKey, reuse, type ApprovalItem, type Folded, type Item } from './items.ts'
import { isMessage, isRefusedCommand, withFlags } from './outbox-rules.ts'
import type { Outgoing, OutgoingMessage } from './outgoing.ts'
import { merge, type Draft, type State } from './reducer.ts'

export interface QueuedMessage {
  key: string
  event: EventOf<'message_queued'>
  /** This device's `cancel` is on its way. */
  cancelling: boolean
}

/** Events that a folded page left out: `loadGap`. */
export interface Gap {
  from: number
  to: number
  /** How many tool calls it holds, and how many failed results. */
  steps: number
  failed: number
  /** When the event before it happened. */
  since: number
}

/** Shown in this order: `items`, `drafts`, `queue`, `outbox`. What has not changed keeps its identity. */
export interface View {
  items: Item[]
  drafts: Draft[]
  queue: QueuedMessage[]
  /** This device's messages that are not in the log yet. */
  outbox: OutgoingMessage[]
  /** This device's other commands that have not taken effect yet. */
  commands: Outgoing[]
  /** This device's other commands that were refused, until they are retried or discarded. */
  refused: Outgoing[]
  /** The open approvals, which are in `items` too. */
  approvals: ApprovalItem[]
  /** The raw events by `pos`, with pins and unknown types. */
  events: LoggedEvent[]
  /** What is missing between `items`, ascending. Only folded pages leave gaps. */
  gaps: Gap[]
  /** The newest `pos` that is here. */
  head: number
  /** Older events are left out: `loadOlder`. */
  truncated: boolean
  /** `items` is an excerpt of the past: `loadNewer` or `showLatest`. */
  hasNewer: boolean
  session: Session | undefined
  running: boolean
  /** Stop was pressed, here or elsewhere, and the turn has not ended. */
  stopping: boolean
  live: boolean
}

/** An edit keeps its place. What is for later comes last, by its time. */
const inQueueOrder = (a: QueuedMessage['event'], b: QueuedMessage['event']) =>
  (a.sendAt ?? 0) - (b.sendAt ?? 0) || (a.place ?? a.pos) - (b.place ?? b.pos)

/** Remembers its last result, and works again only when one of its inputs is another value. */
function memo<Result>() {
  let last: { inputs: unknown[]; result: Result } | undefined
  return (inputs: unknown[], work: (previous?: Result) => Result) => {
    if (!last || reuse(inputs, last.inputs) !== last.inputs) last = { inputs, result: work(last?.result) }
    return last.result
  }
}

/** The items of an excerpt. A later rewind is among them if it abandoned any. */
function between(items: Item[], first: number, last: number): Item[] {
  return items.flatMap((item) => {
    const within = item.pos >= first && item.pos <= last
    if (item.kind !== 'rewound') return within ? item : []
    const children = between(item.children, first, last)
    return within || children.length > 0 ? { ...item, children } : []
  })
}

/** Counts the positions of an ascending list within one range after another, in one pass. */
function counter(positions: number[]) {
  let next = 0
  return (from: number, to: number) => {
    let count = 0
    for (; (positions[next] ?? Infinity) <= to; next++) if (positions[next]! >= from) count++
    return count
  }
}

function gapsIn(events: LoggedEvent[], oldest: number, skipped: Skipped) {
  const [steps, failed] = [counter(skipped.steps), counter(skipped.failed)]
  const gaps: Gap[] = []
  events.forEach((event, index) => {
    const [from, to] = [event.pos + 1, (events[index + 1]?.pos ?? 0) - 1]
    if (from > oldest && from <= to)
      gaps.push({ from, to, steps: steps(from, to), failed: failed(from, to), since: timeOf(event) })
  })
  return gaps
}

/** Whether the message with this id is among the events, queued or taken. */
export const isLogged = (events: LoggedEvent[], id: string) =>
  events.some((event) => (event.type === 'user_message' || event.type === 'message_queued') && event.id === id)

const answeredBy = (outgoing: Outgoing[]) =>
  outgoing.flatMap(({ command }) => (command.type === 'answer' ? command.approvalId : []))

/** A conversation's open approvals. Until it is live, the `requests` that came with the list stand in for them. */
export function approvalsOf({ live, approvals, commands }: View, requests: LoggedEvent[] = []) {
  if (live || requests.length === 0) return approvals
  const answering = answeredBy(commands)
  return fold(requests, { whole: {}, live: true, running: true, background: false, answering, unloaded: [] }).approvals
}

/** Makes the function from a state to its view. What it remembers changes only which objects are reused. */
export function createViewer(): (state: State, outgoing?: Outgoing[]) => View {
  const folds = memo<Folded>()
  const excerpts = memo<Item[]>()
  const gapLists = memo<Gap[]>()
  const queues = memo<QueuedMessage[]>()
  const outboxes = memo<OutgoingMessage[]>()
  const sorted = memo<{ messages: OutgoingMessage[]; waiting: Outgoing[]; refused: Outgoing[] }>()

  return (state, outgoing = []) => {
    const { events, excerpt, whole, live, running, session, skipped } = state
    // While its machine is out of reach, nothing can take an answer.
    const reachable = live && !session?.away
    const head = state.cursor?.pos ?? 0
    const unseen = outgoing.filter(({ eventPos }) => eventPos === undefined || eventPos > head)
    const { messages, waiting, refused } = sorted(unseen, () => ({
      messages: withFlags(unseen).filter(isMessage),
      waiting: unseen.filter((entry) => !isMessage(entry) && entry.state !== 'refused'),
      refused: unseen.filter(isRefusedCommand),
    }))
    const commands = waiting.map(({ command }) => command)
    const answering = answeredBy(waiting)
    const cancelling = commands.flatMap((command) => (command.type === 'cancel' ? command.messageId : []))
    const background = Boolean(session?.background)
    const unloaded =
      (excerpt && session?.rewinds?.filter(({ pos }) => pos > excerpt.at(-1)!.pos && pos < state.oldest)) ?? []

    const folded = folds(
      [events, excerpt, whole, reachable, running, background, unloaded.length, ...answering],
      (previous) =>
        fold(
          excerpt ? merge(events, excerpt) : events,
          { whole, live: reachable, running, background, answering, unloaded },
          previous,
        ),
    )
    const items = excerpts([folded.items, excerpt], () =>
      excerpt ? between(folded.items, excerpt[0]!.pos, excerpt.at(-1)!.pos) : folded.items,
    )
    const queue = queues([state.queue, whole, ...cancelling], () =>
      state.queue.toSorted(inQueueOrder).map((event) => ({
        key: messageKey(event.id),
        event: (whole[event.pos] as typeof event | undefined) ?? event,
        cancelling: cancelling.includes(event.id),
      })),
    )
    const outbox = outboxes([events, ...messages], (previous) =>
      reuse(
        messages.filter(({ id }) => !isLogged(events, id)),
        previous,
      ),
    )
    return {
      items,
      drafts: state.drafts,
      queue,
      outbox,
      commands: waiting,
      refused,
      approvals: folded.approvals,
      events,
      gaps: gapLists([skipped, skipped && (excerpt ?? events)], () =>
        skipped ? gapsIn(excerpt ?? events, excerpt ? 0 : state.oldest, skipped) : [],
      ),
      head,
      truncated: excerpt ? excerpt[0]!.pos > 1 : state.truncated,
      hasNewer: excerpt !== undefined,
      session,
      running,
      stopping: running && (session?.status === 'stopping' || commands.some(({ type }) => type === 'interrupt')),
      live,
    }
  }
}
