// What a tool's call is called and is about, in the app and on the command line alike.
import type { ToolName } from '../../schemas/tools.ts'
import { firstLine } from '../text.ts'
import { asRecords, asText, isRecord, subjectOf, textFields, type Input } from '../tool-input.ts'
import { humanize, relativeTo } from './format.ts'
import { lineDiff, type DiffLine } from './line-diff.ts'

export interface Edit {
  path: string
  everywhere: boolean
  lines(): DiffLine[]
}

export interface Summary {
  label: string
  /** The heading of a request for it. */
  question?: string
  subject?: string
  /** The subject is code or a path. */
  literal?: boolean
  edits?: Edit[]
  /** The fields that `edits` give whole. */
  edited?: string[]
}

type Summarize = (input: Input, cwd: string, subject: string) => Summary

function editing(changes: Input[], cwd: string, edited: string[]): Summary {
  const edits = changes.map((change) => ({
    path: relativeTo(cwd, asText(change.file_path)),
    everywhere: !!change.replace_all,
    lines: () => lineDiff(asText(change.old_string), asText(change.new_string)),
  }))
  const subject = [...new Set(edits.map(({ path }) => path))].join(', ')
  return { label: 'Edit', question: 'Make this edit?', subject, literal: true, edits, edited }
}

const isChange = (value: unknown) =>
  isRecord(value) && [value.old_string, value.new_string].every((text) => typeof (text ?? '') === 'string')

const listOfChanges = ({ edits }: Input) =>
  Array.isArray(edits) && edits.length > 0 && edits.every(isChange) ? ['edits'] : []

const lookup =
  (label: string, question: string): Summarize =>
  (_, cwd, subject) => ({ label, question, subject: relativeTo(cwd, subject), literal: true })

const subagent: Summarize = (input) => ({
  label: asText(input.subagent_type).replace('general-purpose', '') || 'Subagent',
  question: 'Start this subagent?',
})

const TOOLS: Record<ToolName, Summarize> = {
  Bash: () => ({ label: 'Run', question: 'Run this command?', literal: true }),
  Edit: (input, cwd) => editing([input], cwd, [...textFields(input, 'old_string', 'new_string'), 'replace_all']),
  MultiEdit(input, cwd) {
    const changes = asRecords(input.edits).map((change) => ({ ...change, file_path: input.file_path }))
    return editing(changes, cwd, listOfChanges(input))
  },
  Patch: (input, cwd) => ({
    ...editing(asRecords(input.edits), cwd, [...listOfChanges(input), 'description']),
    question: 'Make these edits?',
  }),
  Write: (input, cwd) => ({
    ...editing([{ file_path: input.file_path, new_string: input.content }], cwd, textFields(input, 'content')),
    label: 'Write',
    question: 'Write this file?',
  }),
  Read: lookup('Read', 'Read this file?'),
  Glob: lookup('Find', 'Look for these files?'),
  Grep: lookup('Search', 'Search these files?'),
  WebFetch: lookup('Fetch', 'Fetch this page?'),
  WebSearch: lookup('Search the web', 'Search the web?'),
  Task: subagent,
  Agent: subagent,
  TodoWrite(input) {
    const todos = asRecords(input.todos)
    const done = todos.filter(({ status }) => status === 'completed')
    return { label: 'To-do list', subject: `${done.length} of ${todos.length} done` }
  },
  TaskCreate: () => ({ label: 'New to-do' }),
  TaskUpdate: (input) => ({ label: `To-do ${asText(input.taskId)}`, subject: humanize(asText(input.status)) }),
  AskUserQuestion: () => ({ label: 'Question' }),
  OpenAddress: lookup('Open', 'Open this address?'),
  Confirm: lookup('Confirm', 'Confirm this?'),
  ExitPlanMode: (input) => ({
    label: 'Plan',
    question: 'Go ahead with this plan?',
    subject: firstLine(asText(input.plan)).replace(/^#+ */, ''),
  }),
}

export function summarize(name: string, input: Input, cwd: string): Summary {
  const subject = subjectOf(name, input)
  if (Object.hasOwn(TOOLS, name)) return { subject, ...TOOLS[name as ToolName](input, cwd, subject) }
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? []
  const label = server && tool ? `${humanize(server)}: ${humanize(tool)}` : /^\w+$/.test(name) ? humanize(name) : name
  return { label, subject }
}
