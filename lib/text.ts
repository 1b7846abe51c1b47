const SURROGATE_ESCAPE = /\\ud[89a-f]/
const ESCAPE = /\\(?:ud[89a-f]..|.)/g

/** Makes JSON that every parser accepts: a lone surrogate, which Swift and jq refuse, becomes U+FFFD. */
export function mendSurrogates(json: string): string {
  return SURROGATE_ESCAPE.test(json) ? json.replace(ESCAPE, (escape) => (escape.length > 2 ? '\ufffd' : escape)) : json
}

export const toJson = (value: unknown) => mendSurrogates(JSON.stringify(value))

/** At most `length` UTF-16 units from the start of `text`, never ending inside a surrogate pair. */
export function cut(text: string, length: number): string {
  if (text.length <= length) return text
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length)
}

/** The start of `text` as one short line. */
export const oneLine = (text: string, length: number) =>
  cut(
    cut(text.trimStart(), length * 4)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    length,
  )

export const firstLine = (text: string) => text.trimStart().slice(0, 200).split('\n', 1)[0] ?? ''

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error))

export const utcTime = (time: number) => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`

/** Such as `/compact`, and not a path. */
export const isSlashCommand = (text: string) => /^\/[\w:-]+(\s|$)/.test(text)
