import { Circle, CircleCheck, CircleDot } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { asInput, asRecords, asText, type Input } from '../../../lib/tool-input.ts'
import type { Item, ToolItem } from '../../client/index.ts'

/** `TodoWrite` gives the whole list each time. The others change one task of it. */
const LIST_TOOLS = ['TodoWrite', 'TaskCreate', 'TaskUpdate']

export const isTodoList = (item: Item): item is ToolItem =>
  item.kind === 'tool' && LIST_TOOLS.includes(item.name) && !!item.call && item.state !== 'failed'

/** The to-do list as it stands, as far as these items tell, and the call that last changed it. */
export function currentList(items: Item[]) {
  const calls = items.filter(isTodoList)
  let tasks = new Map<unknown, Input>()
  for (const { name, id, call, result } of calls) {
    const { todos, taskId, subject, status } = asInput(call?.input)
    if (name === 'TodoWrite') tasks = new Map(asRecords(todos).entries())
    else if (name === 'TaskCreate') {
      if ([...tasks.values()].every((task) => task.status === 'completed')) tasks.clear()
      tasks.set(/#(\w+)/.exec(result?.output ?? '')?.[1] ?? id, { content: subject })
    } else if (status === 'deleted') tasks.delete(taskId)
    else {
      const before = tasks.get(taskId) ?? { content: t('Task {id}', { id: asText(taskId) }) }
      tasks.set(taskId, { content: subject ?? before.content, status: status ?? before.status })
    }
  }
  return { item: calls.at(-1), todos: [...tasks.values()] }
}

function mark(status: unknown) {
  if (status === 'completed') return { Icon: CircleCheck, label: t('state::Done'), className: status }
  if (status === 'in_progress') return { Icon: CircleDot, label: t('In progress'), className: status }
  return { Icon: Circle, label: t('To do'), className: undefined }
}

export const Todos = ({ todos }: { todos: Input[] }) => (
  <ul class="todos plain-list">
    {todos.map(({ content, status }) => {
      const { Icon, label, className } = mark(status)
      return (
        <li class={className}>
          <Icon role="img" aria-label={label} />
          {asText(content)}
        </li>
      )
    })}
  </ul>
)
