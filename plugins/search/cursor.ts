import type { PassageId } from './shard.ts'

/** Where a search stands. `taken` counts the results that it has from the session `serial`. */
export interface Cursor extends PassageId {
  taken: number
}

/** Above any serial, and any passage's number. */
export const TOP = 2 ** 30

export const startAt = (serial: number): Cursor => ({ serial: Math.min(serial, TOP), number: TOP, taken: 0 })
