import { Circle, CircleCheck, CircleDot } from 'lucide-preact'
import { asText, type Input } from '../../../lib/tool-input.ts'

function mark(status: unknown) {
  if (status === 'completed') return { Icon: CircleCheck, label: 'Done', className: status }
  if (status === 'in_progress') return { Icon: CircleDot, label: 'In progress', className: status }
  return { Icon: Circle, label: 'To do', className: undefined }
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
