// How a tool's call reads. Its input is whatever a model wrote, so it is read without trusting its shape.
import type { EventOf, Question } from '../../client/index.ts'
import { humanize, relativeTo } from '../../display/format.ts'
import { lineDiff } from '../../display/line-diff.ts'
import { firstLine } from '../../display/plain.ts'
import { chop, untab, wrap } from './layout.ts'
import { markdown } from './markdown.ts'
import { safe, safeLine } from './safe.ts'
import { cyan, dim, green, plain, red } from './style.ts'

type Input = Record<string, unknown>
type Request = EventOf<'approval_request'>

interface Look {
  label: string
  subject?: string
  /** The heading of a request for it. */
  question?: string
  body?: (width: number) => string[]
  /** The fields that `body` shows whole. A request lists all others, so that it hides nothing. */
  shows?: string[]
  /** What the call did is in `body`, and its result says little. */
  telling?: boolean
}

const asInput = (value: unknown): Input =>
  typeof value === 'object' && !Array.isArray(value) ? { ...value } : value === undefined ? {} : { input: value }
const asText = (value: unknown) => (typeof value === 'string' ? value : '')
const asInputs = (value: unknown) => (Array.isArray(value) ? value.map(asInput) : [])
const textFields = (input: Input, ...names: string[]) => names.filter((name) => typeof input[name] === 'string')

/** Every character and space, each line behind a mark. A row without one continues the row above. */
export function verbatim(text: string, width: number, mark: string, paint = plain) {
  return untab(safe(text))
    .split('\n')
    .flatMap((line) => chop(line, width - 2).map((row, index) => paint(`${index === 0 ? mark : ' '} ${row}`)))
}

const DIFF = { added: ['+', green], removed: ['-', red], same: [' ', dim] } as const

function edit(path: string, changes: Input[], shows: string[]): Look {
  const rowsOf = (change: Input, width: number) => [
    ...(change.replace_all ? [dim('Every occurrence of:')] : []),
    ...lineDiff(asText(change.old_string), asText(change.new_string)).flatMap(({ kind, text }) =>
      verbatim(text, width, DIFF[kind][0], DIFF[kind][1]),
    ),
  ]
  const body = (width: number) => changes.flatMap((each, at) => [...(at ? [dim('⋯')] : []), ...rowsOf(each, width)])
  return { label: 'Edit', question: 'Make this edit?', subject: path, body, shows, telling: true }
}

const TODO_MARKS: Partial<Record<string, string>> = { completed: '✓', in_progress: '›' }

function lookOf(name: string, input: Input, cwd: string): Look {
  const path = relativeTo(cwd, asText(input.file_path))
  const text = (field: string) => asText(input[field])
  switch (name) {
    case 'Bash': {
      const body = (width: number) => verbatim(text('command'), width, '$', cyan)
      const shows = textFields(input, 'command')
      return { label: 'Run', question: 'Run this command?', subject: text('command'), body, shows }
    }
    case 'Edit':
      return edit(path, [input], [...textFields(input, 'old_string', 'new_string'), 'replace_all'])
    case 'MultiEdit': {
      const edits = asInputs(input.edits)
      const plainly = edits.every((each) => textFields(each, 'old_string', 'new_string').length === 2)
      return edit(path, edits, plainly && edits.length > 0 ? ['edits'] : [])
    }
    case 'Patch': {
      const files = asInputs(input.edits).map((each) => edit(relativeTo(cwd, asText(each.file_path)), [each], []))
      const body = (width: number) =>
        files.flatMap((file) => [...chop(safeLine(file.subject ?? ''), width), ...(file.body?.(width) ?? [])])
      const subject = [...new Set(files.map((file) => file.subject))].join(', ')
      return { ...edit(subject, [], ['edits', 'description']), question: 'Make these edits?', body }
    }
    case 'Write': {
      const look = edit(path, [{ new_string: input.content }], textFields(input, 'content'))
      return { ...look, label: 'Write', question: 'Write this file?' }
    }
    case 'Read':
      return { label: 'Read', subject: path, telling: true }
    case 'Task':
    case 'Agent':
      return { label: 'Subagent', subject: text('description'), telling: true }
    case 'TodoWrite': {
      const row = ({ status, content }: Input, width: number) =>
        wrap(safeLine(asText(content)), width, `${TODO_MARKS[asText(status)] ?? '·'} `).map(dim)
      const body = (width: number) => asInputs(input.todos).flatMap((todo) => row(todo, width))
      return { label: 'To-do list', body, telling: true }
    }
    case 'AskUserQuestion':
      return { label: 'Question', subject: asText(asInputs(input.questions)[0]?.question) }
    case 'ExitPlanMode': {
      const body = (width: number) => markdown(text('plan'), width).rows
      const subject = firstLine(text('plan')).replace(/^#+ */, '')
      const shows = [...textFields(input, 'plan'), 'planFilePath']
      return { label: 'Plan', question: 'Go ahead with this plan?', subject, body, shows }
    }
    default:
      return { label: name.replace(/^mcp__(.+?)__/, '$1: '), subject: Object.values(input).map(asText).find(Boolean) }
  }
}

export function describeCall(name: string, input: unknown, cwd: string) {
  const look = lookOf(name, asInput(input), cwd)
  return { ...look, label: safeLine(look.label), subject: safeLine((look.subject ?? '').slice(0, 1000)) }
}

/** All that a call would do. */
export function callRows(name: string, rawInput: unknown, cwd: string, width: number) {
  const input = asInput(rawInput)
  const { body, shows } = lookOf(name, input, cwd)
  const fields = Object.entries(input).filter(([field]) => !shows?.includes(field))
  const rows = fields.flatMap(([field, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2)
    const label = dim(`${safeLine(humanize(field))}:`)
    return text.includes('\n') ? [label, ...verbatim(text, width, ' ')] : chop(`${label} ${untab(safe(text))}`, width)
  })
  return [...rows, ...(body?.(width) ?? [])]
}

/** The tool that a request reads as, whatever the agent calls it. */
export const toolOf = ({ kind, name }: Request) =>
  kind === 'plan' ? 'ExitPlanMode' : kind === 'question' ? 'AskUserQuestion' : name

export function headingOf(request: Request) {
  const { question, label } = describeCall(toolOf(request), request.input, '')
  return (question ?? `Allow ${label}?`) + (request.parent ? ' (from a subagent)' : '')
}

export function questionsOf({ kind, input }: Request): Question[] {
  return (kind === 'question' ? asInputs(asInput(input).questions) : []).map((each) => ({
    question: asText(each.question),
    multiSelect: each.multiSelect === true,
    options: asInputs(each.options).map(({ label, description }) => ({
      label: asText(label),
      description: asText(description),
    })),
  }))
}
