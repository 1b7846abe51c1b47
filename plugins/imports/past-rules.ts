// How what happened outside Holdfast enters the log. Such a turn has no agent here, so it never makes a session run.
import type { EventOf, NewEvent } from '../../schemas/events.ts'
import type { Change } from '../session-lifecycle/change.ts'
import { isQuiet } from '../session-lifecycle/state.ts'
import { holdQueue } from '../session-lifecycle/turns.ts'

type Reason = EventOf<'turn_end'>['reason']

export function endOutsideTurn(change: Change, how?: { reason: Reason; at?: number }) {
  const turn = change.work.outsideTurn
  if (!turn) return
  change.log({ type: 'turn_end', reason: how?.reason ?? turn.reason, at: how?.at ?? turn.at })
  change.work.outsideTurn = undefined
}

/** Why a turn ended, if this was the last that it did. */
function reasonAfter(event: NewEvent): Reason {
  if (event.type === 'tool_call' || ('partial' in event && event.partial)) return 'interrupted'
  return event.type === 'notice' && event.level === 'error' ? 'error' : 'done'
}

export const beginsTurn = (event: NewEvent) => event.type === 'user_message' && !event.steer && !event.parent

/** Logs an event that the log does not have, with the edges of the turn that it implies. */
export function applyPast(change: Change, event: NewEvent, key: string) {
  const { work } = change
  change.keys.add(key)
  if (event.type === 'turn_end') return endOutsideTurn(change, event)
  const { at } = event
  const standsAlone = event.parent !== undefined || (event.type === 'notice' && !work.outsideTurn)
  if (beginsTurn(event)) {
    endOutsideTurn(change)
    change.log(event)
    change.log({ type: 'turn_start', at })
  } else {
    if (!standsAlone && !work.outsideTurn) change.log({ type: 'turn_start', at })
    change.log(event)
  }
  if (!standsAlone) work.outsideTurn = { reason: reasonAfter(event), at }
}

/** Another program has the session open, so nothing here may start a turn. */
export function yieldToTerminal(change: Change) {
  change.session.openInTerminal = true
  holdQueue(change)
  if (isQuiet(change.before)) return
  const text = 'This session was opened in a terminal while its agent worked here. The terminal misses the rest.'
  change.notice('warning', 'opened_in_terminal', text)
}
