import { isUtf8 } from 'node:buffer'
import type { LoggedEvent } from '../../schemas/events.ts'

/** One logged event as UTF-8 JSON. Replay passes it on to clients unparsed. */
export type Entry = Uint8Array

const decoder = new TextDecoder()

export const parseEntry = (entry: Entry): LoggedEvent => JSON.parse(decoder.decode(entry))

/** Whether stored JSON has bytes that no JSON has. SQLite has no checksums, so a page can be wiped unnoticed. */
export const isGarbled = (json: Uint8Array) =>
  Buffer.from(json.buffer, json.byteOffset, json.length).includes(0) || !isUtf8(json)
