import type { TextDelta } from '../schemas/frames.ts'
import { MAX_DELTA_LENGTH } from '../schemas/limits.ts'
import { cut } from './text.ts'

/** Text that is still streaming. */
export interface Draft extends Readonly<Pick<TextDelta, 'id' | 'kind' | 'parent' | 'text'>> {
  /** Shared by all versions of one draft. It tells a reader who has fallen behind that the draft was taken back. */
  readonly life: { dropped: boolean }
  /** Versions with the same life and count have only grown from one another. */
  readonly resets: number
}

export type Drafts = ReadonlyMap<string, Draft>

export function grow(draft: Draft | undefined, { id, kind, parent, text, reset }: TextDelta): Draft {
  if (!draft) return { id, kind, parent, text, life: { dropped: false }, resets: 0 }
  return reset ? { ...draft, kind, parent, text, resets: draft.resets + 1 } : { ...draft, text: draft.text + text }
}

/** Whether `next` can be sent as part of the delta before it. */
export const continues = (last: TextDelta, next: TextDelta) =>
  last.id === next.id && !next.reset && last.text.length + next.text.length <= MAX_DELTA_LENGTH

/** The next delta for a reader who has the first `known` characters of a draft. */
export function deltaOf({ id, kind, parent, text }: Omit<Draft, 'life' | 'resets'>, known: number): TextDelta {
  return {
    type: 'text_delta',
    id,
    kind,
    text: cut(text.slice(known), MAX_DELTA_LENGTH),
    reset: known === 0 || undefined,
    parent,
  }
}

/** The whole of a draft, in deltas that each fit a frame. */
export function* deltasOf(draft: Omit<Draft, 'life' | 'resets'>): Generator<TextDelta> {
  let known = 0
  do {
    const delta = deltaOf(draft, known)
    known += delta.text.length
    yield delta
  } while (known < draft.text.length)
}
