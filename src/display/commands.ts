// How a command in the outbox is put to the user.
import type { Command, CommandOf, Outgoing } from '../client/index.ts'

function changesOf({ title, archived, mode, model }: CommandOf<'configure'>) {
  const changes = [
    title !== undefined && `Rename to “${title}”`,
    archived !== undefined && (archived ? 'Archive' : 'Unarchive'),
    mode !== undefined && `Mode “${mode}”`,
    model !== undefined && `Model “${model}”`,
  ]
  return changes.filter(Boolean).join(', ')
}

const LABELS = {
  send: 'Your message',
  answer: 'Your answer',
  cancel: 'Cancel',
  interrupt: 'Stop',
  stop_task: 'Stop task',
  resume_queue: 'Resume',
}

export const labelOf = (command: Command) => (command.type === 'configure' ? changesOf(command) : LABELS[command.type])

/** What the user wrote in it, which exists nowhere else. */
export function wordsOf(command: Command) {
  if (command.type === 'send') return command.text
  if (command.type !== 'answer') return ''
  const replies = Object.entries(command.answers ?? {}).map(([asked, reply]) => `${asked} ${[reply].flat().join(', ')}`)
  return [...replies, command.message].filter(Boolean).join('\n')
}

const TOO_LATE = ['already_taken', 'already_resolved']

export function refusalOf({ command, problem }: Outgoing) {
  const late = TOO_LATE.includes(problem?.code ?? '')
  const outcome = late ? 'came too late' : command.type === 'send' ? 'was not sent' : 'was refused'
  return `${labelOf(command)} ${outcome}. ${problem?.message}`
}

/** A message, a cancel and an answer show that they wait where they were made. For the rest, this says so. */
export function delayOf({ command, problem }: Outgoing) {
  if (problem) return `${labelOf(command)}: ${problem.message}`
  return ['cancel', 'answer'].includes(command.type) ? undefined : `${labelOf(command)}: waiting for the server.`
}
