// How what happened outside Holdfast enters the log. Such a turn has no agent here, so it never makes a session run.
import type { EventOf, NewEvent } from '../../schemas/events.ts'
import { type Change, isQuiet, holdQueue } from '../session-lifecycle/index.ts'
import type { PastEvent } from './external-sessions.ts'

type Reason = EventOf<'turn_end'>['reason']

export function endOutsideTurn(change: Change, how?: { reason: Reason; at?: number }) {
  const turn = change.work.outsideTurn
  if (!turn) return
  change.log({ type: 'turn_end', reason: how?.reason ?? turn.reason, at: how?.at ?? turn.at })
  change.work.outsideTurn = undefined
}

/** Why a turn ended, if this was the last that it did. Only a finished reply shows that it succeeded. */
function reasonAfter(event: NewEvent, goesOn: boolean | undefined, before: Reason = 'interrupted'): Reason {
  if (event.type === 'notice') return event.level === 'error' ? 'error' : before
  return event.type === 'assistant_text' && !event.partial && !goesOn ? 'done' : 'interrupted'
}

export const beginsTurn = (event: NewEvent | PastEvent) =>
  event.type === 'user_message' && !event.steer && !event.parent

const byModel = ({ type }: NewEvent) => type === 'assistant_text' || type === 'thinking' || type === 'tool_call'

/** An alias, such as `haiku`, is kept while it still names the model. */
function adoptModel({ session, work }: Change, model: string) {
  const aliased = session.model && /^[a-z]+$/.test(session.model) && model.includes(session.model)
  // A fork has the choice that it was made with.
  if (!aliased && work.forkOf === undefined) session.model = model
}

/**
 * Logs an event that the log does not have, with the edges of the turn that it implies. A `leftover` is from a turn
 * that ran here and has ended, so it starts no other.
 */
export function applyPast(change: Change, { key, model, goesOn, ...rest }: PastEvent, leftover: boolean) {
  const { work } = change
  // Its time marks it as history, which causes no notification.
  const event = { ...rest, at: rest.at ?? change.now } as NewEvent
  const { at } = event
  change.keys.add(key)
  if (event.type === 'turn_end') {
    // An agent marks the end of a failed turn like any other.
    const failed = event.reason === 'done' && work.outsideTurn?.reason === 'error'
    return endOutsideTurn(change, { reason: failed ? 'error' : event.reason, at })
  }
  const [begins, inSubagent] = [beginsTurn(event), event.parent !== undefined]
  // An agent also starts turns by itself, such as when a background task reports.
  const selfStarted = !work.outsideTurn && !inSubagent && !leftover && byModel(event)
  if (begins) endOutsideTurn(change)
  if (selfStarted) change.log({ type: 'turn_start', at })
  change.log(event)
  if (begins) change.log({ type: 'turn_start', at })
  if (inSubagent || !(begins || selfStarted || work.outsideTurn)) return
  work.outsideTurn = { reason: reasonAfter(event, goesOn, work.outsideTurn?.reason), at }
  if (model) adoptModel(change, model)
}

/** Another program has the session open, so nothing here may start a turn. */
export function yieldToTerminal(change: Change) {
  change.session.openInTerminal = true
  holdQueue(change)
  if (isQuiet(change.before)) return
  const text = 'This session was opened in a terminal while its agent worked here. The terminal misses the rest.'
  change.notice('warning', 'opened_in_terminal', text)
}
