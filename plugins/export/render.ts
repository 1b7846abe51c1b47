import type { Attachment, EventOf, LoggedEvent } from '../../schemas/events.ts'
import { repliesOf } from '../../lib/display/requests.ts'
import { utcTime } from '../../lib/text.ts'
import { contained, fenced, inline, quoted } from './syntax.ts'

/** What an event needs from the ones before it. */
export interface EventContext {
  /** How many subagents deep it is. */
  depth: number
  /** Names the call that a result belongs to, if that is not right above it. */
  call?: string
  /** It asks for just what the call above it shows. */
  repeats?: boolean
  /** Those of the request that it resolves. */
  options?: EventOf<'approval_request'>['options']
}

const ENDINGS: Record<string, string> = { interrupted: '*Stopped*', error: '*The turn failed*' }
const REQUESTS: Record<string, string> = { question: 'Question', plan: 'Plan' }

const listed = (attachments: Attachment[] = []) =>
  attachments.map(
    ({ name, mime, bytes }) => `*Attached: ${inline(name ?? 'a file')} (${inline(mime)}, ${bytes} bytes)*`,
  )

/** Field by field, so that a command or a file reads as itself and not as a JSON string. */
function fields(input: unknown): string[] {
  const block = (value: unknown) =>
    typeof value === 'string' ? fenced(value) : fenced(JSON.stringify(value, null, 2), 'json')
  if (input === undefined || input === null) return []
  if (typeof input !== 'object' || Array.isArray(input)) return [block(input)]
  return Object.entries(input).map(([name, value]) => {
    const word = typeof value !== 'object' && /^[\w./:@ -]{1,200}$/.test(String(value))
    return word ? `${inline(name)}: \`${value}\`` : `${inline(name)}:\n\n${block(value)}`
  })
}

function approval({ kind, name, input, stamp }: EventOf<'approval_request'>) {
  const outcome = stamp
    ? `${stamp.outcome}${stamp.by ? ` by ${stamp.by}` : ''}, ${utcTime(stamp.ts)}`
    : 'not answered yet'
  const { plan, ...rest } = Object(input) as Record<string, unknown>
  const body = kind === 'plan' && typeof plan === 'string' ? [contained(plan), ...fields(rest)] : fields(input)
  return [`**${REQUESTS[kind] ?? `Approval for ${inline(name)}`}:** ${inline(outcome)}`, ...body]
}

function paragraphs(event: LoggedEvent, { call, repeats, options = [] }: EventContext): string[] {
  switch (event.type) {
    case 'user_message':
    case 'message_queued':
      return [contained(event.text), ...listed(event.attachments)]
    case 'assistant_text':
      return [contained(event.text), event.partial ? '*Cut short*' : '']
    case 'thinking':
      return event.text ? [quoted(`*Thinking*\n\n${contained(event.text)}`)] : []
    case 'tool_call':
      return [`**${inline(event.name)}**`, ...fields(event.input)]
    case 'tool_result': {
      const label = `${event.isError ? 'Error' : 'Result'}${call === undefined ? '' : ` of ${inline(call)}`}:`
      return [...(event.output ? [label, fenced(event.output)] : [`${label} no output`]), ...listed(event.attachments)]
    }
    case 'approval_request':
      return approval(repeats ? { ...event, input: undefined } : event)
    case 'approval_resolved':
      return repliesOf(options, event).map((reply) => `**You:** ${inline(reply, reply.length)}`)
    case 'notice': {
      const gap = event.text.includes('\n') ? '\n\n' : ' '
      return [contained(`**${event.level === 'error' ? 'Error' : 'Notice'}:**${gap}${event.text}`)]
    }
    case 'turn_end':
      return [ENDINGS[event.reason] ?? '']
    case 'session_init':
    case 'message_cancelled':
    case 'turn_start':
    case 'retracted':
    // A notice follows it.
    case 'rewound':
      return []
    default:
      event satisfies never
      return []
  }
}

/** Paragraphs as they go into the file, quoted once for each subagent that they are inside. */
export function placed(parts: string[], depth: number) {
  let text = parts.filter(Boolean).join('\n\n')
  if (!text) return ''
  text += '\n'
  for (let level = 0; level < depth; level++) text = quoted(text)
  return `${text}\n`
}

const MISSING = "*Shortened: the rest is missing from the server's data folder*"

export const render = (event: LoggedEvent, context: EventContext) =>
  placed([...paragraphs(event, context), event.full?.missing ? MISSING : ''], context.depth)
