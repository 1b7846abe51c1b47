import type { Command, CommandOf } from '../../../schemas/commands.ts'
import type { Controls } from '../../../schemas/controls.ts'
import type { BlobInfo } from '../../../schemas/http.ts'
import { MAX_QUEUED_CHARACTERS, MAX_QUEUED_MESSAGES } from '../../../schemas/limits.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { oneLine } from '../../../lib/text.ts'
import type { Change } from './change.ts'
import { applySettings, checkEffort, checkMode } from './settings.ts'
import { isRunning, keyOf, type Message, type OpenWork } from './state.ts'
import { logCancelled, promptWith, stop } from './turns.ts'

/** What was read from storage for a command, since the rules read nothing themselves. */
export interface Lookups {
  /** Those of `keysAbout(command)` that the log has. */
  known: Set<string>
  /** Those of its attachments that have been uploaded. */
  blobs: BlobInfo[]
  /** For `configure`: what the agent supports. */
  controls: Controls
}

/** The source keys that tell what has become of the message or approval that a command names. */
export function keysAbout(command: Command): string[] {
  if (command.type === 'send') return [keyOf('cancelled', command.id), keyOf('held', command.id)]
  if (command.type === 'cancel') return [keyOf('cancelled', command.messageId), keyOf('taken', command.messageId)]
  return command.type === 'answer' ? [keyOf('approval', command.approvalId)] : []
}

function messageOf({ id, text, attachments: refs = [] }: CommandOf<'send'>, lookups: Lookups): Message {
  if (refs.length === 0 && !text.trim())
    throw new Refusal(400, 'empty_message', 'A message needs text or an attachment.')
  const attachments = []
  for (const { blob, name } of refs) {
    const info = lookups.blobs.find((each) => each.blob === blob)
    if (!info) throw new Refusal(400, 'unknown_blob', 'An attachment has not been uploaded to this session.')
    attachments.push({ ...info, name })
  }
  return { id, text: text.toWellFormed(), attachments: refs.length > 0 ? attachments : undefined }
}

function send(change: Change, command: CommandOf<'send'>, by: string, lookups: Lookups) {
  const { id, delivery = 'queue' } = command
  if (lookups.known.has(keyOf('cancelled', id))) {
    throw new Refusal(409, 'message_cancelled', 'This message was cancelled before it arrived.')
  }
  const held = lookups.known.has(keyOf('held', id))
  const message = { ...messageOf(command, lookups), by }
  const { work, messages } = change
  messages.set(message.id, message)
  if (!isRunning(work) && !held) return promptWith(change, message.id)

  const characters = work.queue.reduce((sum, { id }) => sum + (messages.get(id)?.text.length ?? 0), message.text.length)
  if (work.queue.length >= MAX_QUEUED_MESSAGES || characters > MAX_QUEUED_CHARACTERS) {
    throw new Refusal(429, 'queue_full', 'The queue is full. Cancel a queued message, or wait for the turn to end.')
  }
  const { pos } = change.log({ type: 'message_queued', ...message, delivery })
  work.queue.push({ id, pos, steer: delivery === 'steer' && !work.stopping && !held, stage: held ? 'held' : 'waiting' })
}

function cancel(change: Change, { messageId: id, unacked }: CommandOf<'cancel'>, by: string, lookups: Lookups) {
  const item = change.work.queue.find((queued) => queued.id === id)
  if (item && item.stage !== 'handed') {
    logCancelled(change, id, by)
  } else if (item || lookups.known.has(keyOf('taken', id))) {
    throw new Refusal(409, 'already_taken', 'The agent already has this message. Stop the turn to keep it from acting.')
  } else if (unacked) {
    change.remember(keyOf('cancelled', id))
  } else if (!lookups.known.has(keyOf('cancelled', id))) {
    throw new Refusal(404, 'unknown_message', 'This session has no message with that id.')
  }
}

/** A Stop spares a turn that its sender knew nothing of. */
export const stopsTurn = ({ turn }: OpenWork, { seen = Infinity, holds = [] }: CommandOf<'interrupt'>) =>
  !turn || turn.since <= seen || holds.some((id) => id === turn.messageId)

function interrupt(change: Change, command: CommandOf<'interrupt'>) {
  const { holds = [] } = command
  change.urgent = true
  for (const id of holds) change.remember(keyOf('held', id))
  if (stopsTurn(change.work, command)) stop(change)
  else change.holdQueue(({ id }) => holds.includes(id))
}

/** A task that has just ended by itself is no error. */
function stopTask(change: Change, taskId: string) {
  change.urgent = true
  if (change.session.tasks?.some(({ id }) => id === taskId)) change.order({ type: 'stop_task', taskId })
}

function reconnectMcp(change: Change, server: string) {
  if (!change.session.mcpServers?.some(({ name }) => name === server))
    throw new Refusal(
      404,
      'unknown_mcp_server',
      'No running agent has this MCP server. Each is connected when the agent starts.',
    )
  change.order({ type: 'reconnect_mcp', server })
}

function answer(change: Change, command: CommandOf<'answer'>, by: string, lookups: Lookups) {
  const { approvalId, optionId, answers, message } = command
  const approval = change.work.approvals.find(({ id }) => id === approvalId)
  if (!approval) throw change.stamping.notOpen(lookups.known.has(keyOf('approval', approvalId)))
  change.resolve(change.stamping.answer(approval, command, by, change.now))
  if (!approval.own) change.order({ type: 'answer', approvalId, optionId, answers, message })
}

function configure(change: Change, command: CommandOf<'configure'>, controls: Controls) {
  const { mode, model, effort, title, archived, pinned, read } = command
  const { session } = change
  checkMode(mode, controls)
  checkEffort(effort, controls)
  if (title !== undefined) session.title = oneLine(title, title.length)
  if (archived !== undefined) session.archived = archived
  if (pinned !== undefined) session.pinned = pinned
  if (read !== undefined) session.read = Math.max(session.read ?? 0, Math.min(read, session.head))
  const settings = { mode, model, effort }
  if (applySettings(change, settings, controls) && change.work.agent) change.order({ type: 'configure', ...settings })
}

/** The checkpoints plugin carries it out. */
function checkRewind({ work, session }: Change, { files = true, conversation = true }: CommandOf<'rewind'>) {
  if (!files && !conversation) throw new Refusal(400, 'nothing_to_rewind', 'Choose files, the conversation, or both.')
  if (isRunning(work) || session.continuing || work.approvals.length > 0)
    throw new Refusal(409, 'turn_running', 'The agent is at work. Stop it, or wait for the turn to end.')
  if (session.openInTerminal)
    throw new Refusal(409, 'open_in_terminal', 'This session is open in a terminal. Close it there first.')
  if (session.importing !== undefined) throw new Refusal(409, 'importing', 'Wait until its history has been read.')
}

/** Applies a client's command, or throws a Refusal. `by` is the name of the client's device. */
export function applyCommand(change: Change, command: Command, by: string, lookups: Lookups) {
  switch (command.type) {
    case 'send':
      return send(change, command, by, lookups)
    case 'cancel':
      return cancel(change, command, by, lookups)
    case 'answer':
      return answer(change, command, by, lookups)
    case 'interrupt':
      return interrupt(change, command)
    case 'stop_task':
      return stopTask(change, command.taskId)
    case 'reconnect_mcp':
      return reconnectMcp(change, command.server)
    case 'resume_queue':
      for (const item of change.work.queue) if (item.stage === 'held') item.stage = 'waiting'
      return
    case 'configure':
      return configure(change, command, lookups.controls)
    case 'rewind':
      return checkRewind(change, command)
    default:
      // A command with no case does not compile, so none is acknowledged without being handled.
      command satisfies never
  }
}
