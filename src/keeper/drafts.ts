import type { AgentEvent } from '../../schemas/agent.ts'
import type { TextDelta } from '../../schemas/frames.ts'
import { MAX_AGENT_LINE_BYTES, MAX_DELTA_LENGTH } from '../../schemas/limits.ts'
import { OutputTooLarge } from '../agents/host.ts'

export type DraftEvent = TextDelta | { type: Exclude<AgentEvent['type'], 'text_delta'>; id?: string }

/** A copy of as much of an event as drafts depend on. The rest can be large. */
export const forDrafts = (event: AgentEvent): DraftEvent =>
  event.type === 'text_delta' ? { ...event } : { type: event.type, id: 'id' in event ? event.id : undefined }

/** Unfinished text, folded from events. */
export class Drafts {
  readonly #byId: Map<string, TextDelta>

  constructor(drafts: TextDelta[] = []) {
    this.#byId = new Map(drafts.map((draft) => [draft.id, draft]))
  }

  apply(event: DraftEvent) {
    switch (event.type) {
      case 'text_delta': {
        const before = event.reset ? undefined : this.#byId.get(event.id)
        this.#byId.set(event.id, { ...before, ...event, text: (before?.text ?? '') + event.text, reset: true })
        break
      }
      case 'assistant_text':
      case 'thinking':
      case 'draft_dropped':
        this.#byId.delete(event.id!)
        break
      case 'turn_end':
        // A subagent can work on in the background.
        for (const draft of this.#byId.values()) if (!draft.parent) this.#byId.delete(draft.id)
    }
  }

  list() {
    return [...this.#byId.values()]
  }
}

/** Makes a function that throws on a delta which would make its draft larger than an event may be. */
export function draftLimit() {
  const bytes = new Map<string, number>()
  return (event: AgentEvent) => {
    if (event.type === 'turn_end') bytes.clear()
    if (event.type !== 'text_delta') return
    const size = (event.reset ? 0 : (bytes.get(event.id) ?? 0)) + Buffer.byteLength(event.text)
    if (size > MAX_AGENT_LINE_BYTES) throw new OutputTooLarge()
    bytes.set(event.id, size)
  }
}

const endsInsidePair = (text: string, end: number) => (text.charCodeAt(end - 1) & 0xfc00) === 0xd800

/** Makes a function that cuts a delta into short ones, none of which ends inside a surrogate pair. */
export function deltaCutter() {
  const firstHalves = new Map<string, string>()
  return (delta: TextDelta): TextDelta[] => {
    const { reset, ...rest } = delta
    let text = (reset ? '' : (firstHalves.get(delta.id) ?? '')) + delta.text
    firstHalves.delete(delta.id)
    if (endsInsidePair(text, text.length)) {
      firstHalves.set(delta.id, text.slice(-1))
      text = text.slice(0, -1)
    }
    const pieces: TextDelta[] = []
    for (let start = 0; start < text.length;) {
      const limit = start + MAX_DELTA_LENGTH
      const end = endsInsidePair(text, limit) ? limit - 1 : limit
      pieces.push({ ...rest, text: text.slice(start, end) })
      start = end
    }
    if (reset) pieces[0] = { ...rest, text: pieces[0]?.text ?? '', reset }
    return pieces
  }
}
