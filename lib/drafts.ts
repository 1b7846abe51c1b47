import type { TextDelta } from '../schemas/frames.ts'
import { MAX_DELTA_LENGTH } from '../schemas/limits.ts'
import { cut } from './text.ts'

/** Text that is still streaming. */
export type Draft = Pick<TextDelta, 'id' | 'kind' | 'parent' | 'text'>

/** As much of an agent's event, or of a frame, as drafts depend on. */
export type DraftEvent = TextDelta | { type: string; id?: string }

export const isDelta = (event: DraftEvent): event is TextDelta => event.type === 'text_delta'

const without = <Item>(items: Item[], which: (item: Item) => boolean) =>
  items.some(which) ? items.filter((item) => !which(item)) : items

/**
 * The drafts after an event: a new array, or the same one if the event changes nothing. `extra` gives the fields that
 * the caller keeps with each draft.
 */
export function foldDrafts<Extra>(
  drafts: (Draft & Extra)[],
  event: DraftEvent,
  extra: (delta: TextDelta, old?: Extra) => Extra,
): (Draft & Extra)[] {
  if (event.type === 'assistant_text' || event.type === 'thinking' || event.type === 'draft_dropped')
    return without(drafts, ({ id }) => id === event.id)
  // A subagent can work on in the background.
  if (event.type === 'turn_end') return without(drafts, ({ parent }) => parent === undefined)
  // A draft of an unknown kind would be logged as an unknown type, which would never replace it.
  if (!isDelta(event) || (event.kind !== 'assistant_text' && event.kind !== 'thinking')) return drafts

  const old = drafts.find(({ id }) => id === event.id)
  const { id, kind, parent = old?.parent } = event
  const text = old && !event.reset ? old.text + event.text : event.text
  const draft: Draft & Extra = Object.assign({ id, kind, text }, extra(event, old))
  if (parent !== undefined) draft.parent = parent
  return old ? drafts.with(drafts.indexOf(old), draft) : [...drafts, draft]
}

/** Whether `next` can be sent as part of the delta before it. */
export const continues = (last: TextDelta, next: TextDelta) =>
  last.id === next.id && !next.reset && last.text.length + next.text.length <= MAX_DELTA_LENGTH

/** The next delta for a reader who has the first `known` characters of a draft. */
export function deltaOf({ id, kind, parent, text }: Draft, known: number): TextDelta {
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
export function* deltasOf(draft: Draft): Generator<TextDelta> {
  let known = 0
  do {
    const delta = deltaOf(draft, known)
    known += delta.text.length
    yield delta
  } while (known < draft.text.length)
}
