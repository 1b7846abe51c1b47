import type { AgentEvent } from '../../../schemas/agent.ts'
import type { TextDelta } from '../../../schemas/frames.ts'
import { MAX_DELTA_LENGTH } from '../../../schemas/limits.ts'

/** Unfinished text, folded from events. */
export class Drafts {
  readonly #byId: Map<string, TextDelta>

  constructor(drafts: TextDelta[] = []) {
    this.#byId = new Map(drafts.map((draft) => [draft.id, draft]))
  }

  apply(event: AgentEvent) {
    switch (event.type) {
      case 'text_delta': {
        const before = event.reset ? undefined : this.#byId.get(event.id)
        this.#byId.set(event.id, { ...before, ...event, text: (before?.text ?? '') + event.text, reset: true })
        break
      }
      case 'assistant_text':
      case 'thinking':
      case 'draft_dropped':
        this.#byId.delete(event.id)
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
