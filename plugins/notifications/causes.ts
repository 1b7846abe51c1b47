import type { SessionChange } from '../session-lifecycle/context.ts'
import type { SessionRecord } from '../transcript-storage/sessions.ts'
import type { Kind } from './wording.ts'

/** A reason to notify. It holds no text, so a deleted session leaves none behind. */
export interface Cause {
  kind: Kind
  pos: number
}

/** Only a commit has causes, and an event is committed once: a replay or a repeated command has none. */
export function causesIn({ events, session, previous }: SessionChange): Cause[] {
  const backgroundEnded = !!previous?.background && !session.background
  const causes: Cause[] = []
  for (const event of events.filter(({ at }) => at === undefined)) {
    const { pos } = event
    if (event.type === 'approval_request') causes.push({ kind: 'needs_you', pos })
    // Its turn ends as `interrupted`, like one that the user has stopped.
    if (event.type === 'notice' && event.code === 'agent_lost') causes.push({ kind: 'failed', pos })
    // An agent that dies with only background work has no turn to end.
    if (event.type === 'notice' && event.level === 'error' && backgroundEnded) causes.push({ kind: 'failed', pos })
    if (event.type !== 'turn_end') continue
    if (event.reason === 'error') causes.push({ kind: 'failed', pos })
    if (event.reason === 'done' && !session.running) causes.push({ kind: 'finished', pos })
  }
  return causes
}

/** Of a session's causes that have not been sent, only the newest ending is worth a notification. */
export function merge(waiting: Cause[], fresh: Cause[]): Cause[] {
  const all = [...waiting, ...fresh]
  const ending = all.findLast(({ kind }) => kind !== 'needs_you')
  return all.filter((cause) => cause.kind === 'needs_you' || cause === ending)
}

/** An approval is pinned for as long as it is open. */
export const stillHolds = ({ kind, pos }: Cause, { session, pins }: SessionRecord) =>
  kind === 'needs_you' ? pins.includes(pos) : kind === 'failed' || !session.running
