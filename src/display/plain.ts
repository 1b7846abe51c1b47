// oxlint-disable no-control-regex

/** Spells out the characters that could hide or reorder part of a command: controls and direction overrides. */
export const visible = (text: string) =>
  text
    .replaceAll('\r\n', '\n')
    .replace(/[\0-\x08\x0b-\x1f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(
      /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
      (mark) => `‹U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`,
    )

export const withoutColours = (text: string) => text.replace(/\x1b\[[\d;]*[mK]/g, '')

export const firstLine = (text: string) => text.trimStart().slice(0, 200).split('\n', 1)[0] ?? ''

export function safeLink(href: string) {
  return /^(https?:\/\/|mailto:)/i.test(href) ? href : undefined
}
