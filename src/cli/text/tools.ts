// How a tool's call is drawn in a terminal.
import { humanize } from '../../../lib/display/format.ts'
import { summarize, type Edit, type Summary } from '../../../lib/display/tools.ts'
import { safeLine, safeText } from '../../../lib/safe-text.ts'
import { asInput, asRecords, asText, textFields, type Input } from '../../../lib/tool-input.ts'
import { chop, untab, wrap } from './layout.ts'
import { markdown } from './markdown.ts'
import { cyan, dim, green, plain, red } from './style.ts'

interface CallLayout {
  body?: (width: number) => string[]
  /** The fields that `body` shows whole. A request lists all others, so that it hides nothing. */
  shows?: string[]
  /** What the call did is in `body`, and its result says little. */
  hidesResult?: boolean
}

/** Every character and space, each line behind a mark. A row without one continues the row above. */
export function verbatim(text: string, width: number, mark: string, paint = plain) {
  return untab(safeText(text))
    .split('\n')
    .flatMap((line) => chop(line, width - 2).map((row, index) => paint(`${index === 0 ? mark : ' '} ${row}`)))
}

const DIFF = { added: ['+', green], removed: ['-', red], same: [' ', dim] } as const

const diffRows = (edit: Edit, width: number) => [
  ...(edit.everywhere ? [dim('Every occurrence of:')] : []),
  ...edit.lines().flatMap(({ kind, text }) => verbatim(text, width, DIFF[kind][0], DIFF[kind][1])),
]

const TODO_MARKS: Partial<Record<string, string>> = { completed: '✓', in_progress: '›' }

function layoutOf(name: string, input: Input, { edits, edited }: Summary): CallLayout {
  if (edits) {
    // Only a patch has no field of its own that names the file.
    const above = (edit: Edit, at: number, width: number) =>
      name === 'Patch' ? chop(safeLine(edit.path), width) : at ? [dim('⋯')] : []
    const body = (width: number) => edits.flatMap((edit, at) => [...above(edit, at, width), ...diffRows(edit, width)])
    return { body, shows: edited, hidesResult: true }
  }
  switch (name) {
    case 'Bash':
      return { body: (width) => verbatim(asText(input.command), width, '$', cyan), shows: textFields(input, 'command') }
    case 'Read':
    case 'Task':
    case 'Agent':
      return { hidesResult: true }
    case 'TodoWrite': {
      const row = ({ status, content }: Input, width: number) =>
        wrap(safeLine(asText(content)), width, `${TODO_MARKS[asText(status)] ?? '·'} `).map(dim)
      return { body: (width) => asRecords(input.todos).flatMap((todo) => row(todo, width)), hidesResult: true }
    }
    case 'ExitPlanMode': {
      const shows = [...textFields(input, 'plan'), 'planFilePath']
      return { body: (width) => markdown(asText(input.plan), width).rows, shows }
    }
    default:
      return {}
  }
}

export function describeCall(name: string, rawInput: unknown, cwd: string) {
  const input = asInput(rawInput)
  const summary = summarize(name, input, cwd)
  const { label, question, subject = '' } = summary
  return {
    ...layoutOf(name, input, summary),
    question,
    label: safeLine(label),
    subject: safeLine(subject.slice(0, 1000)),
  }
}

/** All that a call would do. */
export function callRows(name: string, rawInput: unknown, cwd: string, width: number) {
  const input = asInput(rawInput)
  const { body, shows } = describeCall(name, input, cwd)
  const fields = Object.entries(input).filter(([field]) => !shows?.includes(field))
  const rows = fields.flatMap(([field, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2)
    const label = dim(`${safeLine(humanize(field))}:`)
    return text.includes('\n')
      ? [label, ...verbatim(text, width, ' ')]
      : chop(`${label} ${untab(safeText(text))}`, width)
  })
  return [...rows, ...(body?.(width) ?? [])]
}
