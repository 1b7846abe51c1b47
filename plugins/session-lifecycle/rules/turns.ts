import { randomBytes } from 'node:crypto'
import type { EventOf } from '../../../schemas/events.ts'
import type { Draft } from '../../../lib/drafts.ts'
import { notice } from '../../../lib/notices.ts'
import type { Change } from './change.ts'
import {
  isRunning,
  isScheduled,
  keyOf,
  promptOrder,
  runStateOf,
  scheduledIn,
  unreadIn,
  type OpenWork,
  type Queued,
} from './state.ts'
import { updatePreview } from './summary.ts'

/** Logs a message at its true place, and takes it off the queue. */
function logTaken(change: Change, id: string, steer?: true) {
  const message = change.messages.get(id)
  if (!message) throw new Error(`Message ${id} is unread, but its text is not loaded`)
  change.work.queue = change.work.queue.filter((item) => item.id !== id)
  change.remember(keyOf('taken', id))
  const { text, attachments, by } = message
  return change.log({ type: 'user_message', id, text, attachments, by, steer }).pos
}

export function logCancelled(change: Change, id: string, by?: string, replacedBy?: string) {
  change.work.queue = change.work.queue.filter((item) => item.id !== id)
  change.remember(keyOf('cancelled', id))
  change.log({ type: 'message_cancelled', id, by, replacedBy })
}

export function startTurn(change: Change, turn: NonNullable<OpenWork['turn']>) {
  change.work.turn = turn
  change.log({ type: 'turn_start' })
}

/** Logs a queued message that the agent has read: as a steer, or as the start of a turn. Returns its position. */
export function takeQueued(change: Change, id: string) {
  const pos = logTaken(change, id, change.work.turn && true)
  if (!change.work.turn) startTurn(change, { since: pos, messageId: id })
  return pos
}

/** Starts a turn for a message that the agent has yet to get. */
export function promptWith(change: Change, id: string) {
  const pos = logTaken(change, id)
  startTurn(change, { since: pos, messageId: id, prompt: { id, pos, tries: 1, held: true } })
  if (!change.holdsPrompts) releasePrompt(change)
}

export function releasePrompt(change: Change) {
  const prompt = change.work.turn?.prompt
  if (!prompt?.held) return
  prompt.held = prompt.agentBusy = undefined
  change.order({ type: 'prompt', messageId: prompt.id })
}

export function cancelApprovals(
  change: Change,
  which: (approval: OpenWork['approvals'][number]) => boolean = () => true,
) {
  for (const approval of change.work.approvals.filter(which))
    change.resolve(change.stamping.cancel(approval, change.now))
}

export function logPartials(change: Change, which: (draft: Draft) => boolean = () => true) {
  for (const { id, kind, text, parent } of change.drafts.filter(which)) {
    if (text) change.log({ type: kind, id, text, partial: true, parent })
    else change.dropDraft(id)
  }
}

/** Closes what cannot outlive a turn. Background work keeps its drafts and approvals. */
export function closeTurnItems(change: Change) {
  logPartials(change, (draft) => draft.parent === undefined)
  cancelApprovals(change, (approval) => !approval.background)
}

export function endTurn(change: Change, reason: EventOf<'turn_end'>['reason'], key?: string) {
  closeTurnItems(change)
  change.work.turn = undefined
  if (change.work.briefing?.told) change.brief(reason === 'error' ? change.work.briefing.text : undefined)
  // The Stop is over. The agent's next event can start a turn of its own, within this same change.
  if (!isRunning(change.work)) change.work.stopping = undefined
  change.log({ type: 'turn_end', reason }, key)
}

export function stop(change: Change) {
  const { work, session } = change
  change.urgent = true
  change.holdQueue()
  const asked = work.approvals.some(({ own }) => !own)
  // Stopping a turn spares the background work of earlier ones. The agent withdraws the cards of what it does stop.
  cancelApprovals(change, ({ background }) => !background || !isRunning(work))
  if (work.stopping) return
  if (work.turn?.prompt?.held) {
    if (work.turn.prompt.agentBusy) change.order({ type: 'interrupt' })
    return endTurn(change, 'interrupted')
  }
  if (isRunning(work)) work.stopping = true
  else if (session.continuing) change.log(notice('background_stopped', {}))
  if (work.stopping || asked || session.background || session.continuing) change.order({ type: 'interrupt' })
}

/** Puts the messages whose time has come at the end of the queue, as if they were sent now. */
export function releaseDue(change: Change) {
  const { work, session } = change
  const due: Queued[] = scheduledIn(work).filter(({ at }) => at <= change.now)
  for (const item of due) item.at = undefined
  work.queue = [...work.queue.filter((item) => !due.includes(item)), ...due]
  // A second writer would split the agent's conversation.
  if (session.openInTerminal) change.holdQueue()
  // Even if none was due, as after a repair that lost the queue, so that the session is not woken for ever.
  Object.assign(session, runStateOf(work))
}

/** Half a message could ask for something else than the whole, so it is given up unless an agent already has it. */
function dropCutMessages(change: Change) {
  const { work, messages } = change
  for (const { id } of unreadIn(work).filter((item) => messages.get(item.id)?.cut)) {
    const queued = work.queue.find((item) => item.id === id)
    if (!promptOrder(work, id) && (!queued || queued.stage === 'handed')) continue
    if (queued) logCancelled(change, id)
    change.log(notice('message_missing', {}))
    if (!queued) endTurn(change, 'error')
    change.holdQueue()
  }
}

export const newAgentId = () => randomBytes(8).toString('hex')

/** The last step of every change: moves the queue on, asks for an agent if one is needed, and sums up. */
export function settle(change: Change) {
  const { work } = change
  dropCutMessages(change)
  const waiting = work.queue.filter((item) => item.stage === 'waiting' && !isScheduled(item))
  if (!isRunning(work)) {
    work.stopping = undefined
    if (waiting[0]) promptWith(change, waiting[0].id)
  } else if (work.turn && !work.turn.prompt && !work.stopping && work.agent?.canSteer) {
    for (const item of waiting.filter(({ steer }) => steer)) {
      item.stage = 'handed'
      change.order({ type: 'prompt', messageId: item.id })
    }
  }
  if (work.orders.length > 0) work.agent ??= { id: newAgentId(), seq: 0 }

  const unread = new Set(unreadIn(work).map(({ id }) => id))
  for (const id of change.messages.keys()) if (!unread.has(id)) change.messages.delete(id)
  work.orders = work.orders.filter(({ order }) => order.type !== 'prompt' || unread.has(order.messageId))
  updatePreview(change.session, change.events)
  Object.assign(change.session, runStateOf(work))
}
