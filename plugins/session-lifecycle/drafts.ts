import type { TextDelta } from '../../schemas/frames.ts'
import { cut } from '../text.ts'

/** At six bytes of JSON for the worst character, a delta this long still fits a frame. */
export const MAX_DELTA_LENGTH = 32 * 1024

/** Text that is still streaming. */
export interface Draft extends Readonly<Pick<TextDelta, 'id' | 'kind' | 'parent' | 'text'>> {
  /** Shared by the versions of a draft that only grew from one another. It tells a late reader how the draft ended. */
  readonly life: { dropped: boolean }
}

export type Drafts = ReadonlyMap<string, Draft>

export function grow(draft: Draft | undefined, { id, kind, parent, text, reset }: TextDelta): Draft {
  return draft && !reset ? { ...draft, text: draft.text + text } : { id, kind, parent, text, life: { dropped: false } }
}

/** The deltas that give `draft` to a reader who has its first `known` characters. */
export function* deltasOf({ id, kind, parent, text }: Draft, known = 0): Generator<TextDelta> {
  for (let at = known; at < text.length; ) {
    const part = cut(text.slice(at), MAX_DELTA_LENGTH)
    yield { type: 'text_delta', id, kind, text: part, reset: at === 0 || undefined, parent }
    at += part.length
  }
}
