import type { DraftDropped, TextDelta } from '../../schemas/frames.ts'
import { deltaOf } from '../../lib/drafts.ts'
import type { LiveDraft } from '../session-lifecycle/index.ts'

const markOf = ({ life, resets }: LiveDraft, length: number) => ({ life, resets, length })

/** How much of each draft a client that has fallen behind already has, so that it is sent only the rest. */
export class KnownDrafts {
  readonly #marks: Map<string, ReturnType<typeof markOf>>

  constructor(drafts: LiveDraft[]) {
    this.#marks = new Map(drafts.map((draft) => [draft.id, markOf(draft, draft.text.length)]))
  }

  nextDrop(): DraftDropped | undefined {
    for (const [id, { life }] of this.#marks) {
      if (life.dropped && this.#marks.delete(id)) return { type: 'draft_dropped', id }
    }
    return undefined
  }

  nextDelta(drafts: LiveDraft[]): TextDelta | undefined {
    for (const draft of drafts) {
      const mark = this.#marks.get(draft.id)
      const known = mark?.life === draft.life && mark.resets === draft.resets ? mark.length : undefined
      if (known === draft.text.length) continue
      const delta = deltaOf(draft, known ?? 0)
      this.#marks.set(draft.id, markOf(draft, (known ?? 0) + delta.text.length))
      return delta
    }
    return undefined
  }
}
