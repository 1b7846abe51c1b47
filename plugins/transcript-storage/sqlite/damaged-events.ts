import { isUtf8 } from 'node:buffer'
import { toJson } from '../../../lib/text.ts'

/** SQLite has no checksums, so the last page of a long row can be wiped unnoticed. JSON never has these bytes. */
export const isGarbled = (json: Uint8Array) => Buffer.prototype.includes.call(json, 0) || !isUtf8(json)

/** The JSON that stands in for an event that cannot be read, so that the log has no gap. */
export const damageNotice = (pos: number, ts: number, text: string) =>
  toJson({ pos, ts, type: 'notice', level: 'error', code: 'event_damaged', text })
