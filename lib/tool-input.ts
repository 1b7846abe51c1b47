// A tool's input is whatever a model wrote, so it is read without trusting its shape.
import type { EventOf } from '../schemas/events.ts'
import type { ToolInput, ToolName } from '../schemas/tools.ts'

export type Input = Record<string, unknown>

export const isRecord = (value: unknown): value is Input =>
  typeof value === 'object' && !!value && !Array.isArray(value)
export const asInput = (value: unknown): Input =>
  isRecord(value) ? value : value === undefined || value === null ? {} : { input: value }
export const asText = (value: unknown) => (typeof value === 'string' ? value : '')
export const asRecords = (value: unknown) => (Array.isArray(value) ? value.filter(isRecord) : [])

/** Those of these fields that hold text. Anything else in their place has to be shown as it is. */
export const textFields = (input: Input, ...names: string[]) => names.filter((name) => typeof input[name] === 'string')

const SUBJECT_FIELDS = new Map(
  Object.entries({
    Bash: 'command',
    Edit: 'file_path',
    MultiEdit: 'file_path',
    Write: 'file_path',
    Read: 'file_path',
    Glob: 'pattern',
    Grep: 'pattern',
    WebFetch: 'url',
    WebSearch: 'query',
    Task: 'description',
    Agent: 'description',
    TaskCreate: 'subject',
    OpenAddress: 'url',
    Confirm: 'message',
  } satisfies { [Name in ToolName]?: keyof ToolInput<Name> }),
)

/** What a call is about: its command, file, address or question. Whole and unescaped; empty if it has none. */
export function subjectOf(name: string, value: unknown): string {
  const input = asInput(value)
  if (name === 'AskUserQuestion') return asText(asRecords(input.questions)[0]?.question)
  const field = SUBJECT_FIELDS.get(name)
  const candidates = field ? [input[field]] : [input.command, input.file_path, ...Object.values(input)]
  return candidates.map(asText).find(Boolean) ?? ''
}

/** The tool that a request reads as, whatever the agent calls it. */
export const toolOf = ({ kind, name }: EventOf<'approval_request'>) =>
  kind === 'plan' ? 'ExitPlanMode' : kind === 'question' ? 'AskUserQuestion' : name
