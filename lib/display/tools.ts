// What a tool's call is called and is about, in the app and on the command line alike.
import type { ToolName } from '../../schemas/tools.ts'
import { t } from '../i18n/index.ts'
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
  return { label: t('tool::Edit'), question: t('Make this edit?'), subject, literal: true, edits, edited }
}

const isChange = (value: unknown) =>
  isRecord(value) && [value.old_string, value.new_string].every((text) => typeof (text ?? '') === 'string')

const listOfChanges = ({ edits }: Input) =>
  Array.isArray(edits) && edits.length > 0 && edits.every(isChange) ? ['edits'] : []

const lookup =
  (label: string, question: string): Summarize =>
  (_, cwd, subject) => ({ label, question, subject: relativeTo(cwd, subject), literal: true })

const subagent: Summarize = (input) => ({
  label: asText(input.subagent_type).replace('general-purpose', '') || t('Subagent'),
  question: t('Start this subagent?'),
})

const todoStatus = (status: string) =>
  ({ pending: t('Pending'), in_progress: t('In progress'), completed: t('Completed'), deleted: t('Deleted') })[
    status
  ] ?? humanize(status)

const tools = (): Record<ToolName, Summarize> => ({
  Bash: () => ({ label: t('tool::Run'), question: t('Run this command?'), literal: true }),
  Edit: (input, cwd) => editing([input], cwd, [...textFields(input, 'old_string', 'new_string'), 'replace_all']),
  MultiEdit(input, cwd) {
    const changes = asRecords(input.edits).map((change) => ({ ...change, file_path: input.file_path }))
    return editing(changes, cwd, listOfChanges(input))
  },
  Patch: (input, cwd) => ({
    ...editing(asRecords(input.edits), cwd, [...listOfChanges(input), 'description']),
    question: t('Make these edits?'),
  }),
  Write: (input, cwd) => ({
    ...editing([{ file_path: input.file_path, new_string: input.content }], cwd, textFields(input, 'content')),
    label: t('tool::Write'),
    question: t('Write this file?'),
  }),
  Read: lookup(t('tool::Read'), t('Read this file?')),
  Glob: lookup(t('tool::Find'), t('Look for these files?')),
  Grep: lookup(t('tool::Search'), t('Search these files?')),
  WebFetch: lookup(t('tool::Fetch'), t('Fetch this page?')),
  WebSearch: lookup(t('Search the web'), t('Search the web?')),
  Task: subagent,
  Agent: subagent,
  TodoWrite(input) {
    const todos = asRecords(input.todos)
    const done = todos.filter(({ status }) => status === 'completed')
    return { label: 'To-do list', subject: t('{done} of {total} done', { done: done.length, total: todos.length }) }
  },
  TaskCreate: () => ({ label: t('New to-do') }),
  TaskUpdate: (input) => ({
    label: t('To-do {id}', { id: asText(input.taskId) }),
    subject: todoStatus(asText(input.status)),
  }),
  AskUserQuestion: () => ({ label: t('Question') }),
  OpenAddress: lookup(t('tool::Open'), t('Open this address?')),
  Confirm: lookup(t('tool::Confirm'), t('Confirm this?')),
  ExitPlanMode: (input) => ({
    label: t('Plan'),
    question: t('Go ahead with this plan?'),
    subject: firstLine(asText(input.plan)).replace(/^#+ */, ''),
  }),
})

export function summarize(name: string, input: Input, cwd: string): Summary {
  const subject = subjectOf(name, input)
  const known = tools()
  if (Object.hasOwn(known, name)) return { subject, ...known[name as ToolName](input, cwd, subject) }
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? []
  const label = server && tool ? `${humanize(server)}: ${humanize(tool)}` : /^\w+$/.test(name) ? humanize(name) : name
  return { label, subject }
}
