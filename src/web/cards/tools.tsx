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
import { summarize, type Summary } from '../../../lib/display/tools.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { firstLine } from '../../../lib/text.ts'
import { asInput, asRecords, asText, textFields, type Input } from '../../../lib/tool-input.ts'
import type { ToolName } from '../../../schemas/tools.ts'
import { Code } from '../text/code.tsx'
import { Diff, DiffStat } from '../text/diff.tsx'
import { Markdown } from '../text/markdown.tsx'
import { Fields } from './fields.tsx'
import { Todos } from './todos.tsx'

interface Drawing {
  icon: LucideIcon
  note?: ComponentChild
  body?: ComponentChild
  /** The fields that `body` shows whole. All others are listed under it, so that a card hides nothing. */
  shows?: string[]
}

/** How one call reads: as a line, and opened. */
export type ToolDescription = Summary & Drawing & { isPath: boolean }

type Draw = (input: Input, summary: Summary, shortened: boolean) => Drawing

const edit: Draw = (input, { edits = [], edited = [] }, shortened) => {
  const diffs = edits.map((each) => ({
    title: each.everywhere ? t('{path} (every occurrence)', { path: each.path }) : each.path,
    lines: each.lines(),
    partial: shortened || each.everywhere,
  }))
  return {
    icon: FilePen,
    note: !diffs.some(({ partial }) => partial) && <DiffStat lines={diffs.flatMap(({ lines }) => lines)} />,
    body: diffs.map((diff) => <Diff {...diff} />),
    shows: diffs.length ? [...textFields(input, 'file_path'), ...edited] : [],
  }
}

const subagent: Draw = (input) => ({
  icon: Bot,
  body: <Markdown text={asText(input.prompt)} />,
  shows: [...textFields(input, 'prompt'), 'description', 'subagent_type'],
})

const TOOLS: Record<ToolName, Draw> = {
  Bash: (input) => ({
    icon: SquareTerminal,
    note: input.run_in_background === true && t('background'),
    body: <Code code={asText(input.command)} language="bash" title={asText(input.description) || t('Command')} wrap />,
    shows: [...textFields(input, 'command'), 'description'],
  }),
  Edit: edit,
  MultiEdit: edit,
  Patch: edit,
  Write: (...call) => ({ ...edit(...call), icon: FilePlus }),
  Read: () => ({ icon: FileText }),
  Glob: () => ({ icon: FolderSearch }),
  Grep: () => ({ icon: Search }),
  WebFetch: () => ({ icon: Globe }),
  WebSearch: () => ({ icon: Globe }),
  Task: subagent,
  Agent: subagent,
  TodoWrite: (input) => ({ icon: ListChecks, body: <Todos todos={asRecords(input.todos)} />, shows: ['todos'] }),
  TaskCreate: () => ({ icon: ListChecks }),
  TaskUpdate: () => ({ icon: ListChecks }),
  AskUserQuestion: (input) => ({
    icon: MessageCircleQuestionMark,
    body: asRecords(input.questions).map(({ question }) => <p class="asked">{safeText(asText(question))}</p>),
    shows: ['questions'],
  }),
  OpenAddress: (input) => ({
    icon: Globe,
    body: (
      <>
        <p class="asked">{safeText(asText(input.message))}</p>
        <Code code={asText(input.url)} title={t('Copy it into your browser')} wrap />
      </>
    ),
    shows: textFields(input, 'message', 'url'),
  }),
  Confirm: (input) => ({
    icon: MessageCircleQuestionMark,
    body: <p class="asked">{safeText(asText(input.message))}</p>,
    shows: textFields(input, 'message'),
  }),
  ExitPlanMode: (input) => ({
    icon: ClipboardList,
    body: <Markdown text={asText(input.plan)} />,
    shows: [...textFields(input, 'plan'), 'planFilePath'],
  }),
}

export function describeTool(name: string, rawInput: unknown, cwd: string, shortened = false): ToolDescription {
  const input = asInput(rawInput)
  const summary = summarize(name, input, cwd)
  const drawing: Drawing = Object.hasOwn(TOOLS, name)
    ? TOOLS[name as ToolName](input, summary, shortened)
    : { icon: Wrench }
  return {
    ...summary,
    ...drawing,
    isPath: !!summary.literal && (!!summary.edits || 'file_path' in input),
    subject: safeText(firstLine(summary.subject ?? '')),
    body: (
      <>
        {drawing.body}
        <Fields input={input} except={drawing.shows} />
      </>
    ),
  }
}
