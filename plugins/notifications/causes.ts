import type { SessionChange } from '../session-lifecycle/index.ts'
import type { SessionRecord } from '../transcript-storage/index.ts'
import type { Kind } from './wording.ts'

/** A reason to notify. It holds no text, so a deleted session leaves none behind. */
export interface Cause {
  /** `stopped` is never sent. It replaces the ending of an earlier turn that has not been sent either. */
  kind: Kind | 'stopped'
  pos: number
  /** The turn has ended, but its subagents have not. */
  early?: true
  /** It has gone to everyone but this target, which has failed so many times. */
  retry?: { target: string; failures: number }
}

export const isEnding = ({ kind }: Cause) => kind !== 'needs_you'

/** The subagents have ended, with or without a further turn. */
export const subagentsEnded = ({ session, previous }: SessionChange) => !!previous?.continuing && !session.continuing

/** Only a commit has causes, and an event is committed once: a replay or a repeated command has none. */
export function causesIn(change: SessionChange): Cause[] {
  const { events, session, previous } = change
  const backgroundEnded = (!!previous?.background && !session.background) || subagentsEnded(change)
  const causes: Cause[] = []
  for (const event of events.filter(({ at }) => at === undefined)) {
    const { pos } = event
    if (event.type === 'approval_request') causes.push({ kind: 'needs_you', pos })
    // Its turn ends as `interrupted`, like one that the user has stopped.
    if (event.type === 'notice' && event.code === 'agent_lost') causes.push({ kind: 'failed', pos })
    if (event.type === 'notice' && event.code === 'command_refused') causes.push({ kind: 'failed', pos })
    // An agent that dies with only background work has no turn to end.
    if (event.type === 'notice' && event.level === 'error' && backgroundEnded) causes.push({ kind: 'failed', pos })
    if (event.type === 'notice' && event.code === 'background_stopped') causes.push({ kind: 'stopped', pos })
    if (event.type !== 'turn_end') continue
    if (event.reason === 'error') causes.push({ kind: 'failed', pos })
    else if (event.reason !== 'done') causes.push({ kind: 'stopped', pos })
    else if (!session.running) causes.push({ kind: 'finished', pos, ...(session.continuing && { early: true }) })
  }
  return causes
}

/** Of a session's causes that have not been sent, only the newest ending is worth a notification. */
export function merge(waiting: Cause[], fresh: Cause[]): Cause[] {
  const all = [...waiting, ...fresh]
  const endings = all.filter(isEnding)
  // A stop does not hide a failure.
  const hidden = ({ kind, pos }: Cause) =>
    endings.some((other) => other.pos > pos && (other.kind !== 'stopped' || kind === 'finished'))
  return all.filter((cause) => !isEnding(cause) || (cause.kind !== 'stopped' && !hidden(cause)))
}

/** Once the subagents have ended, an early ending is due if the work is `done`, and void otherwise. */
export const settleEarly = (waiting: Cause[], done: boolean) =>
  waiting.flatMap(({ early, ...cause }) => (early && !done ? [] : cause))

/** An approval is pinned for as long as it is open. */
export const stillHolds = ({ kind, pos }: Cause, { session, pins }: SessionRecord) =>
  kind === 'needs_you' ? pins.includes(pos) : kind === 'failed' || !(session.running || session.continuing)
