// Counts the agent's to-do list, so that the session list can show progress without reading the log.
import type { EventOf, LoggedEvent } from '../../../schemas/events.ts'
import { asInput, asRecords, asText } from '../../../lib/tool-input.ts'
import type { State, Todo } from './state.ts'

/** The list is stored with every commit, so it is kept short. */
const MAX_TODOS = 200
const MAX_ID_LENGTH = 100

/** `TodoWrite` gives the whole list each time. The others change one item of it. */
function afterCall(todos: Todo[], { id, name, input }: EventOf<'tool_call'>): Todo[] | undefined {
  const { todos: whole, taskId, status } = asInput(input)
  if (name === 'TodoWrite') return asRecords(whole).map((todo) => ({ done: todo.status === 'completed' }))
  if (name === 'TaskCreate') return [...(todos.every(({ done }) => done) ? [] : todos), { callId: id, done: false }]
  if (name !== 'TaskUpdate' || !asText(status)) return undefined
  if (status === 'deleted') return todos.filter((todo) => todo.id !== taskId)
  return todos.map((todo) => (todo.id === taskId ? { ...todo, done: status === 'completed' } : todo))
}

/** Only the result of `TaskCreate` has the id by which `TaskUpdate` names the item. */
function afterResult(todos: Todo[], { id, name, output, isError }: EventOf<'tool_result'>): Todo[] | undefined {
  if (name !== 'TaskCreate') return undefined
  if (isError) return todos.filter(({ callId }) => callId !== id)
  const taskId = /#(\w+)/.exec(output)?.[1]?.slice(0, MAX_ID_LENGTH)
  return todos.map((todo) => (todo.callId === id ? { id: taskId, done: todo.done } : todo))
}

/** The list outlives a turn, but is shown only from when the next turn touches it. */
export function updateTodos({ session, work }: Pick<State, 'session' | 'work'>, event: LoggedEvent) {
  if (event.parent !== undefined) return
  if (event.type === 'turn_start') session.todos = undefined
  if (event.type === 'rewound' && event.conversation) session.todos = work.todos = undefined
  if (event.type !== 'tool_call' && event.type !== 'tool_result') return
  const before = work.todos ?? []
  const todos = event.type === 'tool_call' ? afterCall(before, event) : afterResult(before, event)
  if (!todos) return
  work.todos = todos.slice(0, MAX_TODOS)
  session.todos = todos.length > 0 ? { done: todos.filter(({ done }) => done).length, total: todos.length } : undefined
}
