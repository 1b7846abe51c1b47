import type { EventOf, LoggedEvent } from '../../../schemas/events.ts'
import type { Session } from '../../../schemas/session.ts'
import { markdownPreview, noticePreview, previewLine } from '../../../lib/node/preview-line.ts'
import { oneLine, toJson } from '../../../lib/text.ts'
import { subjectOf, toolOf } from '../../../lib/tool-input.ts'
import { timeOf } from '../../../lib/turns.ts'

const TITLE_LENGTH = 80
const MAX_PREVIEW_NOTICE_LENGTH = 1000

function requestLine(request: EventOf<'approval_request'>) {
  if (request.kind === 'plan') return 'A plan is ready to review'
  const subject = subjectOf(toolOf(request), request.input)
  if (!subject) return request.name
  return request.kind === 'question' ? subject : `${request.name}: ${subject}`
}

function lineOf(event: LoggedEvent): string | undefined {
  if (event.type === 'approval_request') return previewLine(requestLine(event))
  if (event.parent !== undefined) return undefined
  if (event.type === 'user_message')
    return previewLine(event.text.trim() || (event.attachments?.[0]?.name ?? 'An attachment'))
  if (event.type === 'assistant_text') return markdownPreview(event.text)
  if (event.type === 'notice' && event.level === 'error') return noticePreview(event.text)
  return undefined
}

/** The line that the session list shows for an event, if it shows one. */
export const previewOf = (event: LoggedEvent) => lineOf(event) || undefined

/** Enough of a notice for a client to word its preview in another language. Every list carries it, so it is small. */
function previewNoticeOf(event: LoggedEvent): Session['previewNotice'] {
  if (event.type !== 'notice' || !event.values) return undefined
  const start = (value: unknown) => (typeof value === 'string' ? noticePreview(value) : value)
  const values = Object.fromEntries(Object.entries(event.values).map(([name, value]) => [name, start(value)]))
  return toJson(values).length <= MAX_PREVIEW_NOTICE_LENGTH ? { code: event.code, values } : undefined
}

function updateOutcome(session: Session, event: LoggedEvent) {
  if (event.type === 'turn_start') session.turnStartedAt = timeOf(event)
  if (event.type === 'rewound' && event.conversation)
    session.outcome = session.outcomePos = session.agentLost = undefined
  if (event.type !== 'turn_end') return
  Object.assign(session, {
    outcome: event.reason,
    outcomePos: event.pos,
    agentLost: undefined,
    turnStartedAt: undefined,
  })
  // A turn with `at` is history: the user saw it where it happened.
  if (event.at !== undefined) session.read = event.pos
}

/** Keeps what the session list shows in step with the log, but for the preview. */
export function updateSummary(session: Session, event: LoggedEvent) {
  const isReply = event.type === 'assistant_text' && event.parent === undefined
  if (isReply || event.type === 'turn_end' || previewOf(event)) session.updatedAt = timeOf(event)
  updateOutcome(session, event)
  if (event.type === 'rewound' && event.conversation)
    session.rewinds = [...(session.rewinds ?? []), { pos: event.pos, to: event.to, conversation: true }]
  if (event.type === 'user_message') session.title ||= oneLine(previewOf(event) ?? '', TITLE_LENGTH)
}

/** Once for all of a change's events, since a reply's preview parses Markdown. A rewind sets its own. */
export function updatePreview(session: Session, events: LoggedEvent[]) {
  for (const event of events.toReversed()) {
    const preview = previewOf(event)
    if (preview === undefined && !(event.type === 'rewound' && event.conversation)) continue
    session.preview = preview ?? session.preview
    session.previewNotice = previewNoticeOf(event)
    return
  }
}
