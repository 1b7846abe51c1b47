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

  add(event: LoggedEvent) {
    for (const key of keysHiddenBy(event)) this.#hiddenAt.set(key, event.pos)
  }

  shows(event: LoggedEvent) {
    return event.pos > (this.#hiddenAt.get(visibilityKey(event)) ?? 0)
  }
}
