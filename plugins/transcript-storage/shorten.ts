import type { LoggedEvent } from '../../schemas/events.ts'
import { MAX_EVENT_BYTES } from '../../schemas/limits.ts'
import { notice } from '../../lib/notices.ts'
import { cut, toJson } from '../../lib/text.ts'

/** Fields that programs act on. Half of one would be a lie. */
const KEPT_WHOLE = new Set(['type', 'id', 'ids', 'callId', 'parent', 'options', 'kind', 'delivery', 'attachments'])
const MAX_DEPTH = 16
/** What an event may reach when its whole fields alone pass the usual limit. It still fits an envelope. */
const MAX_STUBBORN_BYTES = 128 * 1024

function clip(value: unknown, length: number, depth: number): unknown {
  if (typeof value === 'string') return cut(value, length)
  if (typeof value !== 'object' || value === null) return value
  const count = depth < MAX_DEPTH ? Math.ceil(length / 16) : 0
  if (Array.isArray(value)) return value.slice(0, count).map((item) => clip(item, length, depth + 1))
  const fields = Object.entries(value).slice(0, count)
  return Object.fromEntries(fields.map(([key, item]) => [cut(key, length), clip(item, length, depth + 1)]))
}

/** The JSON to log for an event that is too large: the same shape, with the start of each long text and list. */
export function shorten(event: LoggedEvent, full: NonNullable<LoggedEvent['full']>): string {
  let json = ''
  for (let length = 12_288; length >= 24; length /= 2) {
    const fields = Object.entries(event).map(([key, value]) => [
      key,
      KEPT_WHOLE.has(key) ? value : clip(value, length, 0),
    ])
    json = toJson({ ...Object.fromEntries(fields), full })
    if (Buffer.byteLength(json) <= MAX_EVENT_BYTES) return json
  }
  if (Buffer.byteLength(json) <= MAX_STUBBORN_BYTES) return json
  return toJson({ pos: event.pos, ts: event.ts, ...notice('event_too_large', { eventType: event.type }), full })
}

/** A longer text is quicker to search for. */
const FULL_FIELD = Buffer.from('"full":{"blob":"')

/** Rules out most stored events without parsing them, which would triple the cost of a replay. A yes can be wrong. */
export const mayBeShortened = (json: Uint8Array) =>
  Buffer.from(json.buffer, json.byteOffset, json.length).includes(FULL_FIELD)
