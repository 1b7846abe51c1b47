import type { Command, CommandOf } from '../../../schemas/commands.ts'
import type { Controls } from '../../../schemas/controls.ts'
import type { BlobInfo } from '../../../schemas/http.ts'
import { MAX_QUEUED_CHARACTERS, MAX_QUEUED_MESSAGES } from '../../../schemas/limits.ts'
import { Refusal } from '../../../lib/refusal.ts'
import { oneLine } from '../../../lib/text.ts'
import type { Change } from './change.ts'
import { applySettings, checkEffort, checkMode } from './settings.ts'
import { isRunning, isScheduled, keyOf, type Message, type OpenWork, type Queued } from './state.ts'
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
  if (command.type === 'send') {
    const { id, replaces = id } = command
    return [keyOf('cancelled', id), keyOf('held', id), keyOf('taken', replaces)]
  }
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

const alreadyTaken = () =>
  new Refusal(409, 'already_taken', 'The agent already has this message. Stop the turn to keep it from acting.')

/** The queued message that an edit replaces. */
function editedMessage({ queue }: OpenWork, id: string, { known }: Lookups) {
  const item = queue.find((queued) => queued.id === id)
  if (item && item.stage !== 'handed') return item
  if (item || known.has(keyOf('taken', id))) throw alreadyTaken()
  throw new Refusal(409, 'not_queued', 'The message that this edits is no longer in the queue.')
}

function checkRoom({ messages }: Change, queue: Queued[], { text }: Message) {
  const characters = queue.reduce((sum, { id }) => sum + (messages.get(id)?.text.length ?? 0), text.length)
  if (queue.length >= MAX_QUEUED_MESSAGES || characters > MAX_QUEUED_CHARACTERS) {
    throw new Refusal(429, 'queue_full', 'The queue is full. Cancel a queued message, or wait for the turn to end.')
  }
}

function send(change: Change, command: CommandOf<'send'>, by: string, lookups: Lookups) {
  const { id, delivery = 'queue', replaces } = command
  if (lookups.known.has(keyOf('cancelled', id))) {
    throw new Refusal(409, 'message_cancelled', 'This message was cancelled before it arrived.')
  }
  const { work, messages } = change
  if (work.startRefused)
    throw new Refusal(
      409,
      'start_refused',
      `This session could not be started, so make a new one. ${work.startRefused}`,
    )
  const message = { ...messageOf(command, lookups), by }
  const edited = replaces === undefined ? undefined : editedMessage(work, replaces, lookups)
  const index = edited ? work.queue.indexOf(edited) : work.queue.length
  const at = command.at !== undefined && command.at > change.now ? command.at : undefined
  // An edit leaves a message paused, unless it takes away its time, which is to send it now.
  const sentNow = edited && isScheduled(edited) && command.at === undefined
  const held = lookups.known.has(keyOf('held', id)) || (edited?.stage === 'held' && !sentNow)
  if (edited) logCancelled(change, edited.id, by, id)
  messages.set(message.id, message)
  if (!isRunning(work) && !held && at === undefined) return promptWith(change, message.id)

  checkRoom(change, work.queue, message)
  const place = edited && (edited.place ?? edited.pos)
  const { pos } = change.log({ type: 'message_queued', ...message, delivery, sendAt: at, place })
  const steer = delivery === 'steer' && !work.stopping && !held
  work.queue.splice(index, 0, { id, pos, steer, stage: held ? 'held' : 'waiting', at, place })
}

function cancel(change: Change, { messageId: id, unacked }: CommandOf<'cancel'>, by: string, lookups: Lookups) {
  const item = change.work.queue.find((queued) => queued.id === id)
  if (item && item.stage !== 'handed') {
    logCancelled(change, id, by)
  } else if (item || lookups.known.has(keyOf('taken', id))) {
    throw alreadyTaken()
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
  const { holds = [], seen = Infinity } = command
  change.urgent = true
  for (const id of holds) change.remember(keyOf('held', id))
  if (!stopsTurn(change.work, command)) return change.holdQueue(({ id }) => holds.includes(id))
  stop(change)
  // The user's Stop holds these too, unlike a server's that is shut down. A late one spares what it did not know of.
  change.holdQueue((item) => isScheduled(item) && (item.pos <= seen || holds.includes(item.id)))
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
  if (title !== undefined && title !== session.title)
    Object.assign(session, { title: oneLine(title, title.length), titleInherited: undefined })
  // No work should begin where the user no longer looks.
  if (archived && !session.archived) change.holdQueue(isScheduled)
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
