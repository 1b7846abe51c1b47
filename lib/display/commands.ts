// How a command in the outbox is put to the user.
import type { Choice, Command, CommandOf, Controls } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { serverText } from '../i18n/server-words.ts'
import { sentences } from './format.ts'

/** A command in the outbox, and why the server refused it or put it off. */
interface Unsent {
  command: Command
  problem?: { code: string; message: string }
}

const nameIn = (choices: Choice[] | undefined, id: string) =>
  serverText(choices?.find((each) => each.id === id)?.label ?? id, 'choice')

function changesOf({ title, archived, pinned, mode, model, effort }: CommandOf<'configure'>, controls?: Controls) {
  const changes = [
    title !== undefined && t('Rename to “{title}”', { title }),
    archived !== undefined && (archived ? t('Archive') : t('Unarchive')),
    pinned !== undefined && (pinned ? t('Pin') : t('Unpin')),
    mode !== undefined && t('Mode “{name}”', { name: nameIn(controls?.modes, mode) }),
    model !== undefined && t('Model “{name}”', { name: nameIn(controls?.models, model) }),
    effort !== undefined && t('Effort “{name}”', { name: nameIn(controls?.efforts, effort) }),
  ]
  return changes.filter(Boolean).join(', ')
}

const labels = () => ({
  send: t('Your message'),
  answer: t('Your answer'),
  cancel: t('Cancel'),
  interrupt: t('Stop'),
  stop_task: t('Stop task'),
  resume_queue: t('Resume'),
  reconnect_mcp: t('Reconnect'),
  rewind: t('Undo'),
})

/** With the agent's `controls`, a mode or model goes by its label. */
export const labelOf = (command: Command, controls?: Controls) =>
  command.type === 'configure' ? changesOf(command, controls) : labels()[command.type]

/** What the user wrote in it, which exists nowhere else. */
export function wordsOf(command: Command) {
  if (command.type === 'send') return command.text
  if (command.type !== 'answer') return ''
  const replies = Object.entries(command.answers ?? {}).map(([asked, reply]) => `${asked} ${[reply].flat().join(', ')}`)
  return [...replies, command.message].filter(Boolean).join('\n')
}

const TOO_LATE = ['already_taken', 'already_resolved']

export function refusalOf({ command, problem }: Unsent) {
  const label = labelOf(command)
  const refused = command.type === 'send' ? t('Your message was not sent.') : t('{label} was refused.', { label })
  const outcome = TOO_LATE.includes(problem?.code ?? '') ? t('{label} came too late.', { label }) : refused
  return sentences(outcome, problem && serverText(problem.message, problem.code))
}

/** A message, a cancel and an answer show that they wait where they were made. For the rest, this says so. */
export function delayOf({ command, problem }: Unsent, controls?: Controls) {
  const label = labelOf(command, controls)
  if (problem) return `${label}: ${serverText(problem.message, problem.code)}`
  return ['cancel', 'answer'].includes(command.type) ? undefined : t('{label}: waiting for the server.', { label })
}
