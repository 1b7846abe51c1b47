// Which events are part of the conversation. The log only grows, so an event leaves by being hidden by a later one:
// a queued message when it is taken or cancelled, and a block or a tool call when the agent retracts it.
import type { LoggedEvent } from '../schemas/events.ts'

/** The key by which a later event can hide this one. The search index stores these keys. */
export function visibilityKey(event: LoggedEvent): string | undefined {
  switch (event.type) {
    case 'message_queued':
      return `queued ${event.id}`
    case 'assistant_text':
    case 'thinking':
    case 'tool_call':
    case 'tool_result':
      return `block ${event.id}`
    default:
      return undefined
  }
}

/** The keys of the earlier events that this one hides. */
export function keysHiddenBy(event: LoggedEvent): string[] {
  if (event.type === 'user_message' || event.type === 'message_cancelled') return [`queued ${event.id}`]
  return event.type === 'retracted' ? event.ids.map((id) => `block ${id}`) : []
}

/** Says which events are still visible, given the later ones that it has been told of, in log order. */
export class Visibility {
  /** By key, the position of the last event that hid it. */
  readonly #hiddenAt = new Map<string | undefined, number>()
  /** Most logs have no retraction, and then their blocks need no key. */
  #retracted = false

  add(event: LoggedEvent) {
    this.#retracted ||= event.type === 'retracted'
    for (const key of keysHiddenBy(event)) this.#hiddenAt.set(key, event.pos)
  }

  shows(event: LoggedEvent) {
    if (!this.#retracted && event.type !== 'message_queued') return true
    return event.pos > (this.#hiddenAt.get(visibilityKey(event)) ?? 0)
  }
}

/** What the rule below needs of a `rewound` event. */
export interface Rewind {
  pos: number
  to: number
  conversation: boolean
}

/** The positions from `from` up to, but not including, the `rewound` event at `until` that abandoned them. */
export interface AbandonedRange {
  from: number
  until: number
}

/**
 * The abandoned parts of a log, ascending and disjoint, given its `rewound` events in log order. A rewind returns to
 * the conversation as it stood just before `to`, so a rewind that is itself abandoned has no effect: that is how one
 * is taken back. With `before`, the answer is for the moment just before that position.
 */
export function abandonedRanges(rewinds: readonly Rewind[], before = Infinity): AbandonedRange[] {
  const ranges: AbandonedRange[] = []
  for (const { pos, to, conversation } of [...rewinds].reverse()) {
    if (!conversation || pos >= before) continue
    ranges.push({ from: to, until: pos })
    before = to
  }
  return ranges.reverse()
}

export const isAbandoned = (ranges: readonly AbandonedRange[], pos: number) =>
  ranges.some(({ from, until }) => from <= pos && pos < until)
