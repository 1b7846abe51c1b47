import type { NewEvent } from '../../../schemas/events.ts'
import type { Session } from '../../../schemas/session.ts'
import { notice } from '../../../lib/notices.ts'
import { setBackground } from './agent-events.ts'
import type { Change } from './change.ts'
import { isRunning, promptOrder, type AgentExit } from './state.ts'
import { cancelApprovals, endTurn, logPartials, takeQueued } from './turns.ts'

/** How many agents are started for one message before it is given up. */
const MAX_TRIES = 3

/** Subagents were part of the job, so their loss is an error. A dev server's or a schedule's is only a warning. */
function lostTasksNotice(session: Session) {
  const tasks = (session.tasks ?? []).map(({ description }) => description)
  if (session.continuing) return notice('background_lost', { tasks })
  return tasks.length > 0 ? notice('tasks_ended', { tasks }) : undefined
}

/** An `exited` event brings its own words. One from an older keeper has no `values`. */
const exitNotice = (exit: AgentExit | undefined): NewEvent<'notice'> =>
  exit ? { type: 'notice', level: 'error', ...exit } : notice('agent_exited', {})

/** Closes everything that an agent which is gone has left open. `unseen` means that it went while no server ran. */
export function applyAgentLoss(change: Change, unseen: boolean) {
  const { work, session } = change
  const { ready, exit, retired } = work.agent ?? {}
  const died = exit?.code === 'keeper_died'
  /** It was cut off, so its last output may be missing. */
  const abrupt = exit ? died : !work.stopping
  const cutShort =
    isRunning(work) || !!session.background || !!session.continuing || work.approvals.some(({ own }) => !own)

  const lostTasks = lostTasksNotice(session)
  logPartials(change)
  cancelApprovals(change, ({ own }) => !own)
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
  work.agent = session.mcpServers = undefined
  setBackground(change, { count: 0 })
  const goesOn = retry || prompt?.held || (retired && !work.turn)
  if (goesOn && lostTasks) change.log(lostTasks)
  if (goesOn || !cutShort) return

  change.holdQueue()
  const lost = unseen && abrupt
  const cause = lost ? notice('agent_lost', { outputMayBeMissing: died }) : exitNotice(exit)
  // Stop explains why a turn ends, but not why output is missing.
  if (died || !work.stopping) change.log(cause)
  if (lostTasks) change.log(lostTasks)
  if (!work.turn) return
  const stopped = work.stopping
  endTurn(change, stopped || lost ? 'interrupted' : 'error')
  if (lost && !stopped) session.agentLost = true
  if (unseen) change.saidAt.set(session.head, 0)
}
