// Whatever an agent, a user or a server wrote passes through one of these before it is printed.
import { visible } from '../../display/plain.ts'

/** With its control characters spelled out. Only line ends and tabs remain. */
export const safe = visible

/** As one line. */
export const safeLine = (text: string) => safe(text.replace(/[\t\r\n]+/g, ' ')).trim()

/** `JSON.stringify` leaves some characters as they are that a terminal acts on. */
export const escapeJson = (json: string) =>
  json.replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
