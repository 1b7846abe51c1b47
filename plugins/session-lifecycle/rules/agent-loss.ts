import type { Session } from '../../../schemas/session.ts'
import { setBackground } from './agent-events.ts'
import type { Change } from './change.ts'
import { isRunning, promptOrder } from './state.ts'
import { cancelApprovals, endTurn, logPartials, takeQueued } from './turns.ts'

/** The code of the `exited` event that a link makes up when the agent was cut off without a word. */
export const KEEPER_DIED = 'keeper_died'
/** Whatever no server had received has died with the keeper, and its tools may have run all the same. */
export const MAY_BE_MISSING = 'The agent may have done more than is shown here, so check its work.'
/** How many agents are started for one message before it is given up. */
const MAX_TRIES = 3
const unseenEnd = (died: boolean) => ({
  code: 'agent_lost',
  text: `The agent stopped while the server was down. ${died ? `${MAY_BE_MISSING} ` : ''}Send a message to go on.`,
})
const UNEXPLAINED = { code: 'agent_exited', text: 'The agent stopped. Send a message to start it again.' }

/** Subagents were part of the job, so their loss is a failure. A dev server's or a schedule's is only news. */
function lostTasksNotice({ tasks = [], continuing }: Session): Parameters<Change['notice']> | undefined {
  const list =
    tasks.length > 0 ? ` This stopped with it: ${tasks.map(({ description }) => description).join('; ')}` : ''
  if (continuing) return ['error', 'background_lost', `The agent's subagents had not finished.${list}`]
  return list ? ['warning', 'tasks_ended', `The agent had work in the background.${list}`] : undefined
}

/** Closes everything that an agent which is gone has left open. `unseen` means that it went while no server ran. */
export function applyAgentLoss(change: Change, unseen: boolean) {
  const { work, session } = change
  const { ready, exit } = work.agent ?? {}
  const died = exit?.code === KEEPER_DIED
  /** It was cut off, so its last words may be missing. */
  const abrupt = exit ? died : !work.stopping
  const cutShort = isRunning(work) || !!session.background || !!session.continuing || work.approvals.length > 0

  const lostTasks = lostTasksNotice(session)
  logPartials(change)
  cancelApprovals(change)
  for (const item of work.queue.filter(({ stage }) => stage === 'handed')) {
    // A steer that the agent may have acted on must not be able to run a second time.
    if (!abrupt || promptOrder(work, item.id)) item.stage = 'waiting'
    else takeQueued(change, item.id)
  }

  const prompt = work.turn?.prompt
  const order = prompt && promptOrder(work, prompt.id)
  const retry = order && !work.stopping && (ready || abrupt) && prompt.tries++ < MAX_TRIES
  if (retry) prompt.returned = undefined
  work.orders = retry ? [order] : []
  work.agent = undefined
  setBackground(change, { count: 0 })
  if (retry && lostTasks) change.notice(...lostTasks)
  if (retry || !cutShort) return

  change.holdQueue()
  const lost = unseen && abrupt
  const { code, text } = lost ? unseenEnd(died) : (exit ?? UNEXPLAINED)
  // Stop explains why a turn ends, but not why output is missing.
  if (died || !work.stopping) change.notice(lost ? 'warning' : 'error', code, text)
  if (lostTasks) change.notice(...lostTasks)
  if (work.turn) endTurn(change, work.stopping || lost ? 'interrupted' : 'error')
}
