// What a viewer sees of a session: the conversation, with no word of devices, other sessions or checkpoints.
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import { NOTICES, type NoticeCode, type NoticeValues } from '../../schemas/notices.ts'
import type { Session } from '../../schemas/session.ts'
import { notice, OWNER } from '../../lib/notices.ts'
import { toJson } from '../../lib/text.ts'
import { hashToken } from '../access/index.ts'

/** Only what is listed goes out, so a new field is private until it is added here. */
const VISIBLE = [
  'id',
  'agent',
  'cwd',
  'running',
  'status',
  'queueHeld',
  'head',
  'createdAt',
  'updatedAt',
  'turnStartedAt',
  'todos',
  'background',
  'continuing',
  'importing',
  'rewinds',
  'away',
] as const

export function redactSession(session: Session): Session {
  return {
    ...(Object.fromEntries(VISIBLE.map((field) => [field, session[field]])) as Pick<Session, (typeof VISIBLE)[number]>),
    title: session.titleInherited ? '' : session.title,
    machine: '',
    preview: '',
    archived: false,
  }
}

/** The values that stand in for private ones. The notice's text is made again from them. */
const STAND_INS: { [Code in NoticeCode]?: Partial<NoticeValues<Code>> } = {
  forked: { title: '…', notCopied: undefined },
  command_refused: { detail: '' },
  git_action_failed: { detail: undefined },
  checkpoint_failed: { detail: '' },
  files_not_copied: { files: ['…'] },
  // These quote the owner's settings: a remote's or an MCP server's address, or its command.
  base_not_fetched: { detail: undefined },
  submodules_missing: { detail: '' },
  mcp_failed: { detail: undefined },
}

function redactNotice(event: EventOf<'notice'>): LoggedEvent {
  const code = event.code as NoticeCode
  const standIns = { ...STAND_INS[code], ...(event.values?.by !== undefined && { by: OWNER }) }
  if (Object.keys(standIns).length === 0) return event
  // A later version's notice cannot be worded here.
  if (!Object.hasOwn(NOTICES, code)) return { ...event, text: '…', values: undefined }
  return { ...event, ...notice(code, { ...event.values, ...standIns } as NoticeValues, event.level) }
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i

function redactEvent(logged: LoggedEvent, sessionId: string): LoggedEvent {
  const event = { ...logged, by: undefined, checkpoint: undefined }
  // A first message has the id that made its session, and keeps it in a fork, where it has `at`. A session's id can
  // be the plain hash of that id, so this hash is salted.
  const messageId = (id: string) =>
    id !== sessionId && (UUID.test(id) || event.at !== undefined) ? hashToken(`${sessionId} ${id}`) : id
  switch (event.type) {
    case 'user_message':
    case 'message_queued':
      return { ...event, id: messageId(event.id) }
    case 'message_cancelled':
      return { ...event, id: messageId(event.id), replacedBy: event.replacedBy && messageId(event.replacedBy) }
    case 'approval_request':
      return { ...event, stamp: event.stamp && { ...event.stamp, by: undefined } }
    case 'rewound': {
      const { pos, ts, type, to, files, conversation } = event
      return { pos, ts, type, to, files, conversation }
    }
    case 'notice':
      return redactNotice(event)
    default:
      return event
  }
}

const openingOf = (json: Uint8Array) => Buffer.from(json.subarray(0, 96)).toString('latin1')
/** The agent's own output is most of a log and has nothing to take out, so it is never parsed. */
const AGENT_OUTPUT = /^\{"pos":\d+,"ts":\d+,"type":"(assistant_text|thinking|tool_call|tool_result)"/

/** Whether a blob that starts so is the whole of a shortened event that needs `redactEntry`. */
export const needsRedacting = (start: Uint8Array) =>
  openingOf(start).startsWith('{"pos":') && !AGENT_OUTPUT.test(openingOf(start))

/** The same entry gives the very same result, which the cache of envelopes relies on. */
const redacted = new WeakMap<Uint8Array, Uint8Array>()
const decoder = new TextDecoder()

/** Takes and gives one event's JSON. */
export function redactEntry(entry: Uint8Array, sessionId: string): Uint8Array {
  if (AGENT_OUTPUT.test(openingOf(entry))) return entry
  const result = redacted.get(entry) ?? Buffer.from(toJson(redactEvent(JSON.parse(decoder.decode(entry)), sessionId)))
  redacted.set(entry, result)
  return result
}

/** Takes one live frame. Nothing is left of a kind that is not known to be harmless. */
export function redactFrame(json: Uint8Array | string, sessionId: string): Uint8Array | string | undefined {
  if (typeof json !== 'string') return redactEntry(json, sessionId)
  const frame = JSON.parse(json)
  if (frame.type === 'session_state') return toJson({ type: frame.type, session: redactSession(frame.session) })
  if (frame.type === 'text_delta' || frame.type === 'draft_dropped') return json
  return 'pos' in frame ? toJson(redactEvent(frame, sessionId)) : undefined
}
