import type { AgentEvent } from '../../../schemas/agent.ts'
import type { Controls } from '../../../schemas/controls.ts'
import type { Attachment } from '../../../schemas/events.ts'
import { notice } from '../../../lib/notices.ts'
import { blockedUntil } from '../../../lib/usage-limit.ts'
import { oneLine } from '../../../lib/text.ts'
import type { Change } from './change.ts'
import { applySettings } from './settings.ts'
import { briefingFor, keyOf } from './state.ts'
import { cancelApprovals, closeTurnItems, endTurn, startTurn, takeQueued } from './turns.ts'

type AgentEventOf<Tag extends AgentEvent['type']> = Extract<AgentEvent, { type: Tag }>

/** An agent's event with what the rules cannot fetch for it: its files as blobs, or the names of its settings. */
export type PreparedEvent =
  | (Exclude<AgentEvent, { type: 'configured' }> & { attachments?: Attachment[] })
  | (AgentEventOf<'configured'> & { controls: Controls })

/** The key by which the log recognises an event that it already has. */
export function sourceKey(event: AgentEvent): string | undefined {
  if (event.type === 'approval_request') return keyOf('approval', event.id)
  return 'key' in event && event.type !== 'taken' ? event.key : undefined
}

function taken(change: Change, { messageId, key }: AgentEventOf<'taken'>) {
  const { turn, queue } = change.work
  let pos: number | undefined
  if (turn?.prompt?.id === messageId) {
    pos = turn.prompt.pos
    turn.prompt = undefined
    const briefing = briefingFor(change.work, change.messages.get(messageId))
    if (briefing) briefing.told = true
  } else if (queue.some(({ id }) => id === messageId)) pos = takeQueued(change, messageId)
  if (key !== undefined) change.remember(key, pos)
}

function returned(change: Change, messageId: string) {
  const { turn, queue, stopping } = change.work
  const item = queue.find(({ id }) => id === messageId)
  if (item) Object.assign(item, { steer: false, stage: stopping ? 'held' : 'waiting' })
  if (turn?.prompt?.id !== messageId) return
  if (stopping) return endTurn(change, 'interrupted')
  // An agent returns what it has not read when it dies, so the message is offered again: to it, or to the next one.
  if (!turn.prompt.returned) {
    turn.prompt.returned = true
    return change.order({ type: 'prompt', messageId })
  }
  change.log(notice('message_refused', {}))
  endTurn(change, 'error')
}

function ended(change: Change, { reason, key, saidAt }: AgentEventOf<'turn_end'>) {
  const { turn, stopping } = change.work
  // The Stop may have reached the agent and not the log, or come from the agent's own side.
  if (reason === 'interrupted' && turn && !stopping) change.holdQueue()
  // While our prompt is unread, the turn that ends is one that the agent began by itself. Ours is still to come.
  if (turn?.prompt) turn.prompt.agentBusy = undefined
  if (!turn || turn.prompt) return closeTurnItems(change)
  // Each queued message would only fail in its turn.
  if (reason === 'error' && blockedUntil(change.session.usage?.limit, change.now)) change.holdQueue()
  endTurn(change, reason, key)
  if (saidAt) change.saidAt.set(change.session.head, saidAt)
}

function began(change: Change, { saidAt }: AgentEventOf<'turn_start'>) {
  const { turn } = change.work
  if (turn?.prompt?.held) turn.prompt.agentBusy = true
  if (turn) return
  startTurn(change, { since: change.session.head + 1 })
  if (saidAt) change.saidAt.set(change.session.head, saidAt)
}

function asked(change: Change, { background, ...request }: AgentEventOf<'approval_request'>) {
  const { work, stamping } = change
  change.remember(keyOf('approval', request.id))
  work.approvals.push({ ...stamping.open(change.log(request)), background })
  if (work.stopping) cancelApprovals(change, (approval) => !approval.background)
}

function addUsage({ session }: Change, { costUsd, contextTokens, contextLimit, limit }: AgentEventOf<'usage'>) {
  const before = session.usage ?? {}
  session.usage = {
    costUsd: costUsd === undefined ? before.costUsd : (before.costUsd ?? 0) + costUsd,
    contextTokens: contextTokens ?? before.contextTokens,
    contextLimit: contextLimit ?? before.contextLimit,
    limit: limit ?? before.limit,
  }
}

const MAX_TASKS_NAMED = 50

export function setBackground(
  { session }: Change,
  { count, tasks = [], continuing }: Omit<AgentEventOf<'background'>, 'type'>,
) {
  const named = tasks
    .slice(0, MAX_TASKS_NAMED)
    .map((task) => ({ ...task, description: oneLine(task.description, 200) }))
  session.background = count || undefined
  session.tasks = named.length > 0 ? named : undefined
  session.continuing = continuing || undefined
}

const MAX_MCP_SERVERS = 50

function setMcpServers({ session }: Change, { servers }: AgentEventOf<'mcp_servers'>) {
  session.mcpServers = servers
    .slice(0, MAX_MCP_SERVERS)
    .map(({ name, status, error }) => ({ name: name.slice(0, 200), status, error: error && oneLine(error, 200) }))
}

/** Applies one thing that the agent said. */
export function applyAgentEvent(change: Change, event: PreparedEvent) {
  if (event.type === 'text_delta') return change.stream(event)
  if (event.type === 'draft_dropped') return change.dropDraft(event.id)
  const { work } = change
  switch (event.type) {
    case 'assistant_text':
    case 'thinking':
    case 'retracted':
    case 'tool_call':
    case 'tool_result':
    case 'notice': {
      const { key, ...logged } = event
      change.log(logged, key)
      return
    }
    case 'taken':
      return taken(change, event)
    case 'returned':
      return returned(change, event.messageId)
    case 'turn_start':
      return began(change, event)
    case 'turn_end':
      return ended(change, event)
    case 'approval_request':
      return asked(change, event)
    case 'approval_withdrawn':
      return cancelApprovals(change, ({ id }) => id === event.id)
    case 'ready':
    case 'controls':
      if (work.agent) Object.assign(work.agent, { ready: true, canSteer: event.controls.steer })
      return
    case 'identified':
      return work.agent?.retired ? undefined : change.setAgentSession(event.agentSessionId)
    case 'configured':
      applySettings(change, event, event.controls)
      return
    case 'usage':
      return addUsage(change, event)
    case 'background':
      return setBackground(change, event)
    case 'mcp_servers':
      return setMcpServers(change, event)
    case 'exited':
      if (work.agent) work.agent.exit = { code: event.code, text: event.text, values: event.values }
      return
    default:
      // A type with no case does not compile. One from a newer keeper is ignored.
      event satisfies never
  }
}
