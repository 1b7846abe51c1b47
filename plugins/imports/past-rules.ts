// How what happened outside Holdfast enters the log. Such a turn has no agent here, so it never makes a session run.
import type { EventOf, NewEvent } from '../../schemas/events.ts'
import { notice } from '../../lib/notices.ts'
import type { SessionEdit, SessionView } from '../session-lifecycle/index.ts'
import type { PastEvent } from '../../schemas/external-sessions.ts'
import { isPrompt } from '../../lib/turns.ts'

/** A turn outside Holdfast that has not ended, as it would end now. It is stored with the session. */
type ExternalTurn = Pick<EventOf<'turn_end'>, 'reason' | 'at'>
type Reason = ExternalTurn['reason']

export const externalTurn = ({ extensions }: SessionView) => extensions?.imports as ExternalTurn | undefined
const setExternalTurn = (edit: SessionEdit, turn: ExternalTurn | undefined) => edit.setExtensionState('imports', turn)

export function endExternalTurn(edit: SessionEdit, how?: ExternalTurn, key?: string) {
  const turn = externalTurn(edit.view)
  if (!turn) return
  edit.log({ type: 'turn_end', ...turn, ...how }, key)
  setExternalTurn(edit, undefined)
}

/** Why a turn ended, if this was the last that it did. Only a finished reply shows that it succeeded. */
function reasonAfter(event: NewEvent, goesOn: boolean | undefined, before: Reason = 'interrupted'): Reason {
  if (event.type === 'notice') return event.level === 'error' ? 'error' : before
  return event.type === 'assistant_text' && !event.partial && !goesOn ? 'done' : 'interrupted'
}

const byModel = ({ type }: NewEvent) => type === 'assistant_text' || type === 'thinking' || type === 'tool_call'

/** An alias, such as `haiku`, is kept while it still names the model. */
function adoptModel({ session, view }: SessionEdit, model: string) {
  const aliased = session.model && /^[a-z]+$/.test(session.model) && model.includes(session.model)
  // A fork has the choice that it was made with.
  if (!aliased && view.forkOf === undefined) session.model = model
}

/**
 * Logs an event that the log does not have, with the edges of the turn that it implies. A `leftover` is from a turn
 * that ran here and has ended, so it starts no other.
 */
export function applyPast(edit: SessionEdit, { key, model, goesOn, ...rest }: PastEvent, leftover: boolean) {
  // History always has `at`. Notifications skip events that have it.
  rest.at ??= edit.now
  const event = rest as NewEvent
  const { at } = event
  if (isPrompt(event)) endExternalTurn(edit)
  const turn = externalTurn(edit.view)
  if (event.type === 'turn_end') {
    if (!turn) return edit.remember(key)
    // An agent marks the end of a failed turn like any other.
    const failed = event.reason === 'done' && turn.reason === 'error'
    return endExternalTurn(edit, { reason: failed ? 'error' : event.reason, at }, key)
  }
  const [begins, inSubagent] = [isPrompt(event), event.parent !== undefined]
  // An agent also starts turns by itself, such as when a background task reports.
  const selfStarted = !turn && !inSubagent && !leftover && byModel(event)
  if (selfStarted) edit.log({ type: 'turn_start', at })
  edit.log(event, key)
  if (begins) edit.log({ type: 'turn_start', at })
  if (inSubagent || !(begins || selfStarted || turn)) return
  setExternalTurn(edit, { reason: reasonAfter(event, goesOn, turn?.reason), at })
  if (model) adoptModel(edit, model)
}

/** Another program has the session open, so nothing here may start a turn. */
export function yieldToTerminal(edit: SessionEdit) {
  edit.session.openInTerminal = true
  edit.holdQueue()
  if (!edit.view.quiet) edit.log(notice('opened_in_terminal', {}))
}
