// How a command in the outbox is put to the user.
import type { Choice, Command, CommandOf, Controls } from '../../schemas/index.ts'

/** A command in the outbox, and why the server refused it or put it off. */
interface Unsent {
  command: Command
  problem?: { code: string; message: string }
}

const nameIn = (choices: Choice[] | undefined, id: string) => choices?.find((each) => each.id === id)?.label ?? id

function changesOf({ title, archived, mode, model }: CommandOf<'configure'>, controls?: Controls) {
  const changes = [
    title !== undefined && `Rename to “${title}”`,
    archived !== undefined && (archived ? 'Archive' : 'Unarchive'),
    mode !== undefined && `Mode “${nameIn(controls?.modes, mode)}”`,
    model !== undefined && `Model “${nameIn(controls?.models, model)}”`,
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
  rewind: 'Undo',
}

/** With the agent's `controls`, a mode or model goes by its label. */
export const labelOf = (command: Command, controls?: Controls) =>
  command.type === 'configure' ? changesOf(command, controls) : LABELS[command.type]

/** What the user wrote in it, which exists nowhere else. */
export function wordsOf(command: Command) {
  if (command.type === 'send') return command.text
  if (command.type !== 'answer') return ''
  const replies = Object.entries(command.answers ?? {}).map(([asked, reply]) => `${asked} ${[reply].flat().join(', ')}`)
  return [...replies, command.message].filter(Boolean).join('\n')
}

const TOO_LATE = ['already_taken', 'already_resolved']

export function refusalOf({ command, problem }: Unsent) {
  const late = TOO_LATE.includes(problem?.code ?? '')
  const outcome = late ? 'came too late' : command.type === 'send' ? 'was not sent' : 'was refused'
  return `${labelOf(command)} ${outcome}. ${problem?.message}`
}

/** A message, a cancel and an answer show that they wait where they were made. For the rest, this says so. */
export function delayOf({ command, problem }: Unsent, controls?: Controls) {
  const label = labelOf(command, controls)
  if (problem) return `${label}: ${problem.message}`
  return ['cancel', 'answer'].includes(command.type) ? undefined : `${label}: waiting for the server.`
}
