/** What follows the `@` that is being typed at the end of `text`, if one is. */
export const typedMention = (text: string) => /(?:^|\s)@([^\s"]{0,256})$/.exec(text.slice(-258))?.[1]

/** `text`, with the mention at its end completed to `path`. */
export function withMention(text: string, path: string) {
  const start = text.length - (typedMention(text)?.length ?? 0)
  return `${text.slice(0, start)}${/\s/.test(path) ? `"${path}"` : path} `
}
