import { foldDrafts, type Draft as StreamingText } from '../../lib/drafts.ts'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import type { ServerFrame, StructuredReplay } from '../../schemas/frames.ts'
import type { Skipped } from '../../schemas/outline.ts'
import type { Session } from '../../schemas/session.ts'

export interface Draft extends StreamingText {
  /** The key that its finished block will have. */
  key: string
}

/** What is known of one conversation: plain data, never changed in place. */
export interface State {
  /** By `pos`: the pins, then the run from `oldest` to `cursor`, unbroken but by folded pages. Unknown types are kept. */
  events: LoggedEvent[]
  oldest: number
  truncated: boolean
  cursor?: { pos: number; ts: number }
  /** A stretch of older history that does not reach the run. While there is one, it is what is shown. */
  excerpt?: LoggedEvent[]
  /** The steps that folded pages left out. Some may have been loaded since. */
  skipped?: Skipped
  /** Shortened events that were fetched whole, by `pos`. */
  whole: Record<number, LoggedEvent>
  /** Only the stream changes it: a page may hold a queued message without what became of it. */
  queue: EventOf<'message_queued'>[]
  drafts: Draft[]
  session?: Session
  running: boolean
  /** The replay is over and the link is up. Effects such as sounds wait for this, so that a replay does not cause them. */
  live: boolean
  /** An event was skipped, so this connection is of no more use. */
  gap: boolean
  /** Counts fresh replays. What was asked for before one may belong to another log. */
  epoch: number
}

/** What happens on the device. These have no `type`, so no frame can be taken for one. */
export type LocalInput =
  | { local: 'disconnected' }
  | {
      local: 'restored'
      events: LoggedEvent[]
      oldest: number
      truncated: boolean
      session?: Session
      skipped?: Skipped
    }
  | { local: 'page'; events: LoggedEvent[]; skipped?: Skipped }
  | { local: 'latest' }
  | { local: 'whole'; event: LoggedEvent }

export type Input = ServerFrame | LocalInput

export const initialState: State = {
  events: [],
  oldest: 1,
  truncated: false,
  whole: {},
  queue: [],
  drafts: [],
  running: false,
  live: false,
  gap: false,
  epoch: 0,
}

export const blockKey = (id: string) => `block:${id}`

export function reduce(state: State, input: Input): State {
  if (!('type' in input)) return reduceLocal(state, input)
  if (input.type === 'structured_replay') return replay(state, input)
  if (input.type === 'session_state')
    return { ...state, session: input.session, running: state.live ? input.session.running : state.running }
  return stream(state, [input])
}

function replay(state: State, envelope: StructuredReplay): State {
  if (envelope.seq === 0) {
    const { oldest, truncated } = envelope
    const { session, running, epoch } = state
    state = envelope.resumed
      ? { ...state, drafts: [], live: false, gap: false }
      : { ...initialState, oldest, truncated, session, running, epoch: epoch + 1 }
  }
  state = stream(state, envelope.events)
  if (!envelope.last || state.gap) return state
  return { ...state, live: true, running: envelope.running, session: envelope.session ?? state.session }
}

/** Replayed and live frames alike. Drafts are apart from events, so a delta never touches history. */
function stream(state: State, frames: ServerFrame[], folded = false): State {
  let { cursor, queue, drafts, gap } = state
  const added: LoggedEvent[] = []
  for (const frame of frames) {
    if (gap) break
    if ('pos' in frame) {
      if (frame.pos <= ((added.at(-1) ?? state.events.at(-1))?.pos ?? 0)) continue
      gap = !folded && frame.pos > (cursor ? cursor.pos + 1 : state.oldest)
      if (gap) break
      added.push(frame)
      if (frame.pos >= state.oldest) cursor = { pos: frame.pos, ts: frame.ts }
      if (frame.type === 'message_queued') queue = [...without(queue, frame.id), frame]
      else if (frame.type === 'user_message' || frame.type === 'message_cancelled') queue = without(queue, frame.id)
    }
    drafts = foldDrafts(drafts, frame, ({ id }) => ({ key: blockKey(id) }))
  }
  if (added.length === 0 && drafts === state.drafts && gap === state.gap) return state
  const events = added.length > 0 ? state.events.concat(added) : state.events
  return { ...state, events, cursor, queue, drafts, gap, live: state.live && !gap }
}

const without = <Entry extends { id: string }>(list: Entry[], id: string) =>
  list.some((entry) => entry.id === id) ? list.filter((entry) => entry.id !== id) : list

function reduceLocal(state: State, input: LocalInput): State {
  switch (input.local) {
    case 'disconnected':
      return { ...state, live: false, gap: false }
    case 'restored': {
      const { events, oldest, truncated, session, skipped } = input
      return stream(withSkipped({ ...initialState, oldest, truncated, session }, skipped), events, !!skipped)
    }
    case 'page':
      return withPage(withSkipped(state, input.skipped), input.events)
    case 'latest':
      return { ...state, excerpt: undefined }
    case 'whole':
      return { ...state, whole: { ...state.whole, [input.event.pos]: input.event } }
  }
}

const union = (a: number[] = [], b: number[]) => [...new Set([...a, ...b])].sort((x, y) => x - y)

function withSkipped(state: State, more?: Skipped): State {
  if (!more) return state
  const { steps, failed } = state.skipped ?? {}
  return { ...state, skipped: { steps: union(steps, more.steps), failed: union(failed, more.failed) } }
}

const touch = (a: LoggedEvent[], b: LoggedEvent[]) => a[0]!.pos <= b.at(-1)!.pos + 1 && b[0]!.pos <= a.at(-1)!.pos + 1

/** A page extends the excerpt or starts one. Once that reaches the run, it is part of the run. */
function withPage(state: State, page: LoggedEvent[]): State {
  // What lies past the cursor is the stream's to deliver.
  page = page.filter(({ pos }) => pos <= (state.cursor?.pos ?? state.oldest - 1))
  if (page.length === 0) return state
  const stretch = state.excerpt && touch(state.excerpt, page) ? merge(state.excerpt, page) : page
  if (stretch.at(-1)!.pos + 1 < state.oldest) return { ...state, excerpt: stretch }
  const oldest = Math.min(state.oldest, stretch[0]!.pos)
  const { pos, ts } = stretch.at(-1)!
  const cursor = state.cursor ?? { pos, ts }
  return { ...state, events: merge(state.events, stretch), oldest, truncated: oldest > 1, cursor, excerpt: undefined }
}

/** Of two copies of an event, the stamped one wins. */
export function merge(known: LoggedEvent[], more: LoggedEvent[]): LoggedEvent[] {
  const merged: LoggedEvent[] = []
  for (const event of known.concat(more).sort((a, b) => a.pos - b.pos)) {
    if (merged.at(-1)?.pos !== event.pos) merged.push(event)
    else if ('stamp' in event) merged[merged.length - 1] = event
  }
  return merged
}
