import { Bot, Clock, SquareTerminal } from 'lucide-preact'
import type { BackgroundTask } from '../../../schemas/controls.ts'
import type { Conversation } from '../../client/index.ts'
import { count } from '../../display/format.ts'
import { Fold } from '../ui/fold.tsx'
import { toastError } from '../ui/toasts.tsx'

const ICONS = { agent: Bot, command: SquareTerminal, schedule: Clock }

export const inBackground = (tasks: number) => `${count(tasks, 'task')} in the background`

/** What goes on beside the turns. A task stays listed until the agent says that it has ended. */
export function Tasks({
  conversation,
  total,
  tasks,
}: {
  conversation: Conversation
  total: number
  tasks: BackgroundTask[]
}) {
  return (
    <Fold class="tasks" summary={inBackground(total)}>
      <ul>
        {tasks.map(({ id, kind, description }) => {
          const Icon = ICONS[kind] ?? Bot
          return (
            <li key={id}>
              <Icon />
              <span>{description}</span>
              <button
                class="link"
                aria-label={`Stop ${description}`}
                onClick={() => void conversation.stopTask(id).catch(toastError)}
              >
                Stop
              </button>
            </li>
          )
        })}
      </ul>
    </Fold>
  )
}
