import type { Conversation, ConversationView, Outgoing } from '../../client/index.ts'
import { activityOf } from '../sessions/session-row.tsx'
import { Bot, Clock, SquareTerminal } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { BackgroundTask } from '../../../schemas/controls.ts'
import { Fold } from '../ui/fold.tsx'
import type { ChatContext } from './context.ts'

const ICONS = { agent: Bot, command: SquareTerminal, schedule: Clock }

/** It opens at the end of the conversation, where it would be out of sight. */
const reveal = (list: HTMLElement | null) => list?.scrollIntoView({ block: 'nearest' })

const inBackground = (tasks: number) => t('{tasks, plural, one {# task} other {# tasks}} in the background', { tasks })

/** What goes on beside the turns. A task stays listed until the agent says that it has ended. */
function Tasks({
  conversation,
  total,
  tasks,
  commands,
}: {
  conversation: Conversation
  total: number
  tasks: BackgroundTask[]
  commands: Outgoing[]
}) {
  const summary = (
    <>
      {tasks.some(({ kind }) => kind !== 'schedule') && <span class="dot" />}
      {inBackground(total)}
    </>
  )
  return (
    <Fold class="tasks" summary={summary}>
      <ul class="plain-list" ref={reveal}>
        {tasks.map(({ id, kind, description }) => {
          const Icon = ICONS[kind] ?? Bot
          const name = safeText(description)
          const stopping = commands.some(({ command }) => command.type === 'stop_task' && command.taskId === id)
          return (
            <li key={id}>
              <Icon />
              <span>{name}</span>
              <button
                class="link"
                aria-label={t('Stop {name}', { name })}
                disabled={stopping}
                onClick={() => void conversation.stopTask(id)}
              >
                {stopping ? t('Stopping…') : t('Stop')}
              </button>
            </li>
          )
        })}
        {total > tasks.length && (
          <li class="muted">{t('and {count, number} more', { count: total - tasks.length })}</li>
        )}
      </ul>
    </Fold>
  )
}

/** What the agent is doing. Screen readers hear this line, and not every word that streams. */
export function Activity({
  chat: { conversation, readOnly, away },
  view,
}: {
  chat: ChatContext
  view: ConversationView
}) {
  const { session, running, stopping, approvals, connection } = view
  const turn = stopping ? t('Stopping') : running && !approvals.length && (session ? activityOf(session) : t('Working'))
  const offline = connection === 'offline' || !!away
  const { background = 0, tasks: named } = session ?? {}
  const tasks = offline || readOnly ? undefined : named
  const doing = [turn, background && !tasks && inBackground(background)].filter(Boolean).join(' · ')
  return (
    <>
      <div role="status">
        {doing && (
          <p class="activity">
            {!offline && <span class="dot" />}
            {offline ? (stopping ? t('Stops when the server is back') : t('It was working when last seen')) : doing}
          </p>
        )}
        {approvals.length > 0 && !readOnly && <span class="unseen">{t('The agent needs your answer.')}</span>}
      </div>
      {tasks && <Tasks conversation={conversation} total={background} tasks={tasks} commands={view.commands} />}
    </>
  )
}
