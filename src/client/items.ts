import { abandonedRanges, Visibility, type Rewind } from '../../lib/visibility.ts'
import type { EventOf, LoggedEvent, Stamp } from '../../schemas/events.ts'
import { blockKey } from './reducer.ts'

interface Placed {
  /** Unique in the conversation. A message keeps its key from outbox to queue to log, and a block its draft's. */
  key: string
  pos: number
}

type Plain<Tag extends LoggedEvent['type']> = Placed & { kind: Tag; event: EventOf<Tag> }

export interface ToolItem extends Placed {
  kind: 'tool'
  id: string
  name: string
  /** Missing while the call is older than what is loaded. */
  call?: EventOf<'tool_call'>
  result?: EventOf<'tool_result'>
  /** `stopped`: its turn ended without a result. */
  state: 'running' | 'done' | 'failed' | 'stopped'
  /** What its subagent did. */
  children: Item[]
}

export interface ApprovalItem extends Placed {
  kind: 'approval'
  event: EventOf<'approval_request'>
  /** `settled` stands for an outcome that this version does not know. */
  state: 'open' | Stamp['outcome'] | 'settled'
  stamp?: Stamp
  /** The option that was chosen, and the answers or the reason. Missing while it is not loaded. */
  resolution?: EventOf<'approval_resolved'>
  /** Open, live, and not being answered. While `event.full` is set, it can only be denied. */
  answerable: boolean
  /** This device's answer is on its way. */
  answering: boolean
}

export interface RewoundItem extends Placed {
  kind: 'rewound'
  to: number
  /** Missing while it is newer than the excerpt that is shown. */
  event?: EventOf<'rewound'>
  /** What it abandoned, as far as that is loaded. Empty if only files went back, or if it is abandoned itself. */
  children: Item[]
}

export type Item =
  | Plain<'user_message'>
  | Plain<'assistant_text'>
  | Plain<'thinking'>
  | Plain<'notice'>
  | Plain<'turn_end'>
  | ToolItem
  | ApprovalItem
  | RewoundItem

export interface FoldContext {
  whole: Record<number, LoggedEvent>
  live: boolean
  running: boolean
  background: boolean
  /** The ids of the approvals that this device is answering. */
  answering: string[]
  /** The rewinds between an excerpt and the run. Their events are not loaded, but they may have abandoned the excerpt. */
  unloaded: Rewind[]
}

export interface Folded {
  items: Item[]
  /** The open ones, however deep they are nested. */
  approvals: ApprovalItem[]
  byKey: Map<string, Item>
}

export const messageKey = (id: string) => `message:${id}`

const OUTCOMES = ['allowed', 'denied', 'cancelled']

const rewoundItem = ({ pos, to }: Rewind): RewoundItem => ({
  kind: 'rewound',
  key: `event:${pos}`,
  pos,
  to,
  children: [],
})

/** Turns events into items. An item that would look as it did in `previous` is that very object. */
export function fold(events: LoggedEvent[], context: FoldContext, previous?: Folded): Folded {
  const top: Item[] = []
  const byKey = new Map<string, Item>()
  const tools = new Map<string, ToolItem>()
  const requests = new Map<string, ApprovalItem>()
  const rewinds = [...context.unloaded]
  const visibility = new Visibility()
  for (const event of events) visibility.add(event)
  let turnEndedAt = 0

  function place<Made extends Item>(item: Made, event: LoggedEvent) {
    if (byKey.has(item.key)) item.key += `@${item.pos}`
    byKey.set(item.key, item)
    const siblings = (event.parent !== undefined && tools.get(event.parent)?.children) || top
    if (visibility.shows(event)) siblings.push(item)
    return item
  }

  function placeTool(event: EventOf<'tool_call' | 'tool_result'>) {
    const { id, name, pos } = event
    const call = event.type === 'tool_call' ? event : undefined
    const key = `tool:${id}`
    const item: ToolItem = { kind: 'tool', key, pos, id, name, call, result: undefined, state: 'running', children: [] }
    tools.set(id, place(item, event))
    return item
  }

  for (const logged of events) {
    const event = (logged.full && context.whole[logged.pos]) || logged
    const { pos } = event
    switch (event.type) {
      case 'user_message':
        place({ kind: event.type, key: messageKey(event.id), pos, event }, event)
        break
      case 'assistant_text':
      case 'thinking':
        place({ kind: event.type, key: blockKey(event.id), pos, event } as Item, event)
        break
      case 'notice':
      case 'turn_end':
        // It repeats a `rewound` event for clients that do not know those.
        if (event.type === 'notice' && event.code === 'rewound') break
        if (event.type === 'turn_end') turnEndedAt = pos
        place({ kind: event.type, key: `event:${pos}`, pos, event } as Item, event)
        break
      case 'rewound':
        rewinds.push(event)
        place({ ...rewoundItem(event), event }, event)
        break
      case 'tool_call':
        placeTool(event)
        break
      case 'tool_result': {
        const item = tools.get(event.id) ?? placeTool(event)
        item.result = event
        break
      }
      case 'approval_request': {
        const { stamp } = logged as typeof event
        const key = `approval:${event.id}`
        const open = { state: 'open', stamp, answerable: false, answering: false } as const
        requests.set(event.id, place({ kind: 'approval', key, pos, event, ...open }, event))
        break
      }
      case 'approval_resolved': {
        const { outcome, by, ts } = event
        const item = requests.get(event.id)
        if (!item) break
        item.stamp ??= by === undefined ? { outcome, ts } : { outcome, by, ts }
        item.resolution = event
        break
      }
      case 'session_init':
      case 'message_queued':
      case 'message_cancelled':
      case 'turn_start':
      case 'retracted':
        break
      default:
        // A new type must get a case. One from a newer server arrives here, and shows nothing.
        event satisfies never
    }
  }

  function toolState({ call, result, pos }: ToolItem): ToolItem['state'] {
    if (result) return result.isError ? 'failed' : 'done'
    if (call?.parent === undefined) return pos > turnEndedAt ? 'running' : 'stopped'
    // A subagent can work in the background, past the end of its turn.
    return context.background || (context.running && pos > turnEndedAt) ? 'running' : 'stopped'
  }

  const approvals: ApprovalItem[] = []

  function finish(item: Item): Item {
    const old = previous?.byKey.get(item.key)
    if (item.kind === 'tool') {
      item.state = toolState(item)
      item.children = finishAll(item.children, (old as ToolItem | undefined)?.children)
    } else if (item.kind === 'rewound') {
      item.children = finishAll(item.children, (old as RewoundItem | undefined)?.children)
    } else if (item.kind === 'approval') {
      if (item.stamp) item.state = OUTCOMES.includes(item.stamp.outcome) ? item.stamp.outcome : 'settled'
      item.answering = !item.stamp && context.answering.includes(item.event.id)
      item.answerable = !item.stamp && context.live && !item.answering
    }
    if (old && looksAlike(old, item)) byKey.set(item.key, (item = old))
    if (item.kind === 'approval' && !item.stamp) approvals.push(item)
    return item
  }

  const finishAll = (items: Item[], old?: Item[]) => reuse(items.map(finish), old)

  const all = context.unloaded.length > 0 ? [...top, ...context.unloaded.map(rewoundItem)].sort(byPos) : top
  const items = finishAll(foldAbandoned(all, rewinds), previous?.items)
  return { items, approvals: reuse(approvals, previous?.approvals), byKey }
}

/** Moves each abandoned item into the rewind that abandoned it, and returns the rest. */
function foldAbandoned(items: Item[], rewinds: Rewind[]) {
  const ranges = abandonedRanges(rewinds.sort(byPos))
  const kept: Item[] = []
  let abandoned: Item[] = []
  let next = 0
  for (const item of items) {
    const { from = Infinity, until } = ranges[next] ?? {}
    if (item.pos === until && item.kind === 'rewound') {
      item.children = abandoned
      abandoned = []
      next++
      kept.push(item)
    } else if (item.pos >= from) abandoned.push(item)
    else kept.push(item)
  }
  return kept
}

const byPos = (a: { pos: number }, b: { pos: number }) => a.pos - b.pos

/** The old list, if it has the same members. */
export const reuse = <Member>(list: Member[], old?: Member[]) =>
  old?.length === list.length && list.every((member, index) => member === old[index]) ? old : list

/** A fresh replay brings new copies of the same events. */
const sameEvent = (a?: LoggedEvent, b?: LoggedEvent) =>
  a === b || (a?.pos === b?.pos && a?.ts === b?.ts && !a?.full === !b?.full)

function looksAlike(a: Item, b: Item) {
  if (a.kind === 'tool' && b.kind === 'tool')
    return (
      a.state === b.state && a.children === b.children && sameEvent(a.call, b.call) && sameEvent(a.result, b.result)
    )
  if (a.kind === 'tool' || b.kind === 'tool' || !sameEvent(a.event, b.event)) return false
  if (a.kind === 'rewound' && b.kind === 'rewound') return a.children === b.children
  if (a.kind !== 'approval' || b.kind !== 'approval') return true
  return (
    a.state === b.state &&
    a.answerable === b.answerable &&
    a.answering === b.answering &&
    sameEvent(a.resolution, b.resolution)
  )
}
