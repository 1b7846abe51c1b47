// Whatever an agent, a user or a server wrote passes through one of these before it is shown, printed or exported.
// oxlint-disable no-control-regex

/** ASCII's control characters, except tab and line feed. Unicode has a picture for each. */
const CONTROLS = /[\0-\x08\x0b-\x1f]/g
/** The remaining control characters, and the direction overrides. */
const INVISIBLE = /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

const hex = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0')

/** Spells out the characters that could steer a terminal, or hide or reorder part of a command. */
export const safeText = (text: string) =>
  text
    .replaceAll('\r\n', '\n')
    .replace(CONTROLS, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(INVISIBLE, (mark) => `‹U+${hex(mark).toUpperCase()}›`)

export const safeLine = (text: string) => safeText(text.replace(/[\t\r\n]+/g, ' ')).trim()

/** Escapes the characters that a terminal acts on and `JSON.stringify` leaves as they are. */
export const safeJson = (json: string) => json.replace(INVISIBLE, (mark) => `\\u${hex(mark)}`)

export const safeLink = (href: string) => (/^(https?:\/\/|mailto:)/i.test(href) ? href : undefined)

export const withoutColours = (text: string) => text.replace(/\x1b\[[\d;]*[mK]/g, '')
