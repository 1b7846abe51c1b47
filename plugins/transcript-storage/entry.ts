import { isUtf8 } from 'node:buffer'
import type { LoggedEvent } from '../../schemas/events.ts'

/** One logged event as UTF-8 JSON. Replay passes it on to clients unparsed. */
export type Entry = Uint8Array

const decoder = new TextDecoder()
const asBuffer = ({ buffer, byteOffset, length }: Entry) => Buffer.from(buffer, byteOffset, length)
const FULL_FIELD = Buffer.from('"full":{')

export const parseEntry = (entry: Entry): LoggedEvent => JSON.parse(decoder.decode(entry))

/**
 * The entry's event, if it is a shortened one. Few are, and parsing every entry would make a whole replay several
 * times slower, so only those whose text has the field are parsed.
 */
export function parseIfShortened(entry: Entry) {
  const event = asBuffer(entry).includes(FULL_FIELD) ? parseEntry(entry) : undefined
  return event?.full && { ...event, full: event.full }
}

/** Whether stored JSON has bytes that no JSON has. SQLite has no checksums, so a page can be wiped unnoticed. */
export const isGarbled = (json: Uint8Array) => asBuffer(json).includes(0) || !isUtf8(json)
