import {
  Bot,
  ClipboardList,
  FilePen,
  FilePlus,
  FileText,
  FolderSearch,
  Globe,
  ListChecks,
  MessageCircleQuestionMark,
  Search,
  SquareTerminal,
  Wrench,
  type LucideIcon,
} from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { humanize, relativeTo } from '../../display/format.ts'
import { lineDiff } from '../../display/line-diff.ts'
import { firstLine, visible } from '../../display/plain.ts'
import { Code } from '../text/code.tsx'
import { Diff, DiffStat } from '../text/diff.tsx'
import { Markdown } from '../text/markdown.tsx'
import { asInput, asRecords, asText, Fields, type Input } from './fields.tsx'
import { Todos } from './todos.tsx'

/** How one call reads: as a line, and opened. */
export interface ToolLook {
  icon: LucideIcon
  label: string
  /** The heading of a card that asks for it. */
  request?: string
  subject?: string
  /** The subject is code or a path. */
  literal?: boolean
  note?: ComponentChild
  body?: ComponentChild
  /** The fields that `body` shows whole. All others are listed under it, so that a card hides nothing. */
  shows?: string[]
}

type Describe = (input: Input, cwd: string) => ToolLook

const pathOf = (input: Input, cwd: string) => relativeTo(cwd, asText(input.file_path))

function edits(path: string, changes: Input[], shows: string[], pathFor = (_change: Input) => path): ToolLook {
  const diffs = changes.map((change) => ({
    title: pathFor(change) + (change.replace_all ? ' (every occurrence)' : ''),
    lines: lineDiff(asText(change.old_string), asText(change.new_string)),
  }))
  return {
    icon: FilePen,
    label: 'Edit',
    request: 'Make this edit?',
    subject: path,
    literal: true,
    note: <DiffStat lines={diffs.flatMap(({ lines }) => lines)} />,
    body: diffs.map((diff) => <Diff {...diff} />),
    shows: diffs.length ? ['file_path', ...shows] : [],
  }
}

const lookup =
  (icon: LucideIcon, label: string, field: string, request: string): Describe =>
  (input, cwd) => ({ icon, label, request, subject: relativeTo(cwd, asText(input[field])), literal: true })

const subagent: Describe = (input) => ({
  icon: Bot,
  label: asText(input.subagent_type).replace('general-purpose', '') || 'Subagent',
  request: 'Start this subagent?',
  subject: asText(input.description),
  body: <Markdown text={asText(input.prompt)} />,
  shows: ['prompt', 'description', 'subagent_type'],
})

const TOOLS: Record<string, Describe> = {
  Bash: (input) => ({
    icon: SquareTerminal,
    label: 'Run',
    request: 'Run this command?',
    subject: asText(input.command),
    literal: true,
    note: input.run_in_background === true && 'background',
    body: <Code code={asText(input.command)} language="bash" title={asText(input.description) || 'Command'} wrap />,
    shows: ['command', 'description'],
  }),
  Edit: (input, cwd) => edits(pathOf(input, cwd), [input], ['old_string', 'new_string', 'replace_all']),
  MultiEdit: (input, cwd) => edits(pathOf(input, cwd), asRecords(input.edits), ['edits']),
  Patch(input, cwd) {
    const changes = asRecords(input.edits)
    const paths = new Set(changes.map((change) => pathOf(change, cwd)))
    const look = edits([...paths].join(', '), changes, ['edits', 'description'], (change) => pathOf(change, cwd))
    return { ...look, request: 'Make these edits?' }
  },
  Write: (input, cwd) => ({
    ...edits(pathOf(input, cwd), [{ new_string: input.content }], ['content']),
    icon: FilePlus,
    label: 'Write',
    request: 'Write this file?',
  }),
  Read: lookup(FileText, 'Read', 'file_path', 'Read this file?'),
  Glob: lookup(FolderSearch, 'Find', 'pattern', 'Look for these files?'),
  Grep: lookup(Search, 'Search', 'pattern', 'Search these files?'),
  WebFetch: lookup(Globe, 'Fetch', 'url', 'Fetch this page?'),
  WebSearch: lookup(Globe, 'Search the web', 'query', 'Search the web?'),
  Task: subagent,
  Agent: subagent,
  TodoWrite(input) {
    const todos = asRecords(input.todos)
    return {
      icon: ListChecks,
      label: 'To-do list',
      subject: `${todos.filter(({ status }) => status === 'completed').length} of ${todos.length} done`,
      body: <Todos todos={todos} />,
      shows: ['todos'],
    }
  },
  TaskCreate: (input) => ({ icon: ListChecks, label: 'New to-do', subject: asText(input.subject) }),
  TaskUpdate: (input) => ({
    icon: ListChecks,
    label: `To-do ${asText(input.taskId)}`,
    subject: humanize(asText(input.status)),
  }),
  AskUserQuestion(input) {
    const questions = asRecords(input.questions).map(({ question }) => asText(question))
    return {
      icon: MessageCircleQuestionMark,
      label: 'Question',
      subject: questions[0],
      body: questions.map((question) => <p>{question}</p>),
      shows: ['questions'],
    }
  },
  ExitPlanMode: (input) => ({
    icon: ClipboardList,
    label: 'Plan',
    subject: firstLine(asText(input.plan)).replace(/^#+ */, ''),
    body: <Markdown text={asText(input.plan)} />,
    shows: ['plan', 'planFilePath'],
  }),
}

function unknownTool(name: string, input: Input): ToolLook {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? []
  const label = server && tool ? `${humanize(server)}: ${humanize(tool)}` : /^\w+$/.test(name) ? humanize(name) : name
  return { icon: Wrench, label, subject: Object.values(input).map(asText).find(Boolean) }
}

export function describeTool(name: string, rawInput: unknown, cwd: string): ToolLook {
  const input = asInput(rawInput)
  const look = Object.hasOwn(TOOLS, name) ? TOOLS[name]!(input, cwd) : unknownTool(name, input)
  // A number, or a list of words, where text belongs has not been shown.
  const shown = look.shows?.filter((field) => !TEXT_FIELDS.has(field) || typeof input[field] === 'string')
  return {
    ...look,
    subject: visible(firstLine(look.subject ?? '')),
    body: (
      <>
        {look.body}
        <Fields input={input} except={shown} />
      </>
    ),
  }
}

const TEXT_FIELDS = new Set(['command', 'file_path', 'old_string', 'new_string', 'content', 'prompt', 'plan'])
