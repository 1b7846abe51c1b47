import type { Command, CommandOf } from '../../schemas/commands.ts'
import type { Controls } from '../../schemas/controls.ts'
import type { BlobInfo } from '../../schemas/http.ts'
import { MAX_QUEUED_CHARACTERS, MAX_QUEUED_MESSAGES } from '../../schemas/limits.ts'
import { Refusal } from '../refusal.ts'
import { oneLine } from '../text.ts'
import type { Change } from './change.ts'
import { adopt, checkMode } from './settings.ts'
import { isRunning, type Message } from './state.ts'
import { keyOf, promptWith, stop } from './turns.ts'

/** What the rules may ask about a session's past. */
export interface Facts {
  knows(key: string): Promise<boolean>
  blob(id: string): Promise<BlobInfo | undefined>
  controls(): Promise<Controls>
}

async function messageOf({ id, text, attachments: refs = [] }: CommandOf<'send'>, facts: Facts): Promise<Message> {
  if (refs.length === 0 && !text.trim())
    throw new Refusal(400, 'empty_message', 'A message needs text or an attachment.')
  const attachments = []
  for (const { blob, name } of refs) {
    const info = await facts.blob(blob)
    if (!info) throw new Refusal(400, 'unknown_blob', 'An attachment has not been uploaded to this session.')
    attachments.push({ ...info, name })
  }
  return { id, text: text.toWellFormed(), attachments: refs.length > 0 ? attachments : undefined }
}

function send(change: Change, message: Message, delivery: CommandOf<'send'>['delivery'] = 'queue') {
  const { work, messages } = change
  messages.set(message.id, message)
  if (!isRunning(work)) return promptWith(change, message.id)

  const characters = work.queue.reduce((sum, { id }) => sum + (messages.get(id)?.text.length ?? 0), message.text.length)
  if (work.queue.length >= MAX_QUEUED_MESSAGES || characters > MAX_QUEUED_CHARACTERS) {
    throw new Refusal(429, 'queue_full', 'The queue is full. Cancel a queued message, or wait for the turn to end.')
  }
  const { pos } = change.log({ type: 'message_queued', ...message, delivery })
  work.queue.push({ id: message.id, pos, steer: delivery === 'steer' && !work.stopping, stage: 'waiting' })
}

async function cancel(change: Change, id: string, facts: Facts) {
  const item = change.work.queue.find((queued) => queued.id === id)
  if (item && item.stage !== 'handed') {
    change.work.queue = change.work.queue.filter((queued) => queued !== item)
    change.log({ type: 'message_cancelled', id }, keyOf('cancelled', id))
  } else if (item || (await facts.knows(keyOf('taken', id)))) {
    throw new Refusal(409, 'already_taken', 'The agent already has this message. Stop the turn to keep it from acting.')
  } else if (!(await facts.knows(keyOf('cancelled', id)))) {
    throw new Refusal(404, 'unknown_message', 'This session has no message with that id.')
  }
}

async function answer(change: Change, command: CommandOf<'answer'>, by: string, facts: Facts) {
  const { approvalId, optionId, answers, message } = command
  const approval = change.work.approvals.find(({ id }) => id === approvalId)
  if (!approval) throw change.stamping.notOpen(await facts.knows(keyOf('approval', approvalId)))
  change.resolve(change.stamping.answer(approval, command, by, change.now))
  change.order({ type: 'answer', approvalId, optionId, answers, message })
}

function configure(change: Change, { mode, model, title, archived }: CommandOf<'configure'>, controls: Controls) {
  checkMode(mode, controls)
  if (title !== undefined) change.session.title = oneLine(title, title.length)
  if (archived !== undefined) change.session.archived = archived
  if (adopt(change, { mode, model }, controls) && change.work.agent) change.order({ type: 'configure', mode, model })
}

/** Applies a client's command, or throws a Refusal. `by` is the name of the client's device. */
export async function applyCommand(change: Change, command: Command, by: string, facts: Facts) {
  switch (command.type) {
    case 'send':
      return send(change, await messageOf(command, facts), command.delivery)
    case 'cancel':
      return cancel(change, command.messageId, facts)
    case 'answer':
      return answer(change, command, by, facts)
    case 'interrupt':
      if ((change.work.turn?.since ?? 0) <= (command.seen ?? Infinity)) stop(change)
      return
    case 'stop_task':
      // A task that has just ended by itself is no error.
      if (change.session.tasks?.some(({ id }) => id === command.taskId))
        change.order({ type: 'stop_task', taskId: command.taskId })
      return
    case 'resume_queue':
      for (const item of change.work.queue) if (item.stage === 'held') item.stage = 'waiting'
      return
    case 'configure':
      return configure(change, command, await facts.controls())
  }
}
