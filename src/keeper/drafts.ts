import { foldDrafts, type DraftEvent } from '../../lib/drafts.ts'
import { cut } from '../../lib/text.ts'
import type { AgentEvent } from '../../schemas/agent.ts'
import type { TextDelta } from '../../schemas/frames.ts'
import { MAX_AGENT_LINE_BYTES, MAX_DELTA_LENGTH } from '../../schemas/limits.ts'
import { outputTooLarge } from '../agents/failure.ts'

const WHOLE = { type: 'text_delta', reset: true } as const

/** The drafts after an event. A keeper holds each as one delta with its whole text, which is how a server gets it. */
export const draftsAfter = (drafts: TextDelta[], event: DraftEvent) =>
  foldDrafts<Pick<TextDelta, 'type' | 'reset'>>(drafts, event, () => WHOLE)

/** Makes a function that throws on a delta which would make its draft larger than an event may be. */
export function draftLimit() {
  const bytes = new Map<string, number>()
  return (event: AgentEvent) => {
    if (event.type === 'turn_end') bytes.clear()
    if (event.type !== 'text_delta') return
    const size = (event.reset ? 0 : (bytes.get(event.id) ?? 0)) + Buffer.byteLength(event.text)
    if (size > MAX_AGENT_LINE_BYTES) throw outputTooLarge()
    bytes.set(event.id, size)
  }
}

/** Makes a function that cuts a delta into short ones, none of which ends inside a surrogate pair. */
export function deltaCutter() {
  const firstHalves = new Map<string, string>()
  return (delta: TextDelta): TextDelta[] => {
    const { reset, ...rest } = delta
    let text = (reset ? '' : (firstHalves.get(delta.id) ?? '')) + delta.text
    firstHalves.delete(delta.id)
    if (/[\ud800-\udbff]/.test(text.slice(-1))) {
      firstHalves.set(delta.id, text.slice(-1))
      text = text.slice(0, -1)
    }
    const pieces: TextDelta[] = []
    while (text) {
      const piece = cut(text, MAX_DELTA_LENGTH)
      pieces.push({ ...rest, text: piece })
      text = text.slice(piece.length)
    }
    if (reset) pieces[0] = { ...rest, text: pieces[0]?.text ?? '', reset }
    return pieces
  }
}
