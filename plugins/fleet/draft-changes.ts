import type { TextDelta } from '../../schemas/frames.ts'
import { deltaOf, type Draft } from '../../lib/drafts.ts'

/** The deltas that bring a reader who has `known` up to `drafts`. They say nothing of drafts that have ended. */
export function deltasBetween(known: Draft[], drafts: Draft[]): TextDelta[] {
  return drafts.flatMap((draft) => {
    const old = known.find(({ id }) => id === draft.id)
    if (old?.text === draft.text) return []
    const deltas: TextDelta[] = []
    let length = old && draft.text.startsWith(old.text) ? old.text.length : 0
    do {
      deltas.push(deltaOf(draft, length))
      length += deltas.at(-1)!.text.length
    } while (length < draft.text.length)
    return deltas
  })
}

export const endedDrafts = <Known extends Draft>(known: Known[], drafts: Draft[]) =>
  known.filter((old) => !drafts.some(({ id }) => id === old.id))
