import type { Token } from 'markdown-it'
import { parser } from './parser.ts'

/** The text that a reader sees of some Markdown, with a line for each block, and the addresses behind its links. */
export function shownText(markdown: string) {
  const addresses: string[] = []
  function textOf(token: Token): string {
    const address = token.markup !== 'linkify' && (token.attrGet('href') ?? token.attrGet('src'))
    if (address) addresses.push(parser.normalizeLinkText(String(address)))
    const text = token.children?.map(textOf).join('') ?? token.content
    return token.type.endsWith('break') || (token.block && text) ? `${text}\n` : text
  }
  return { text: parser.parse(markdown, {}).map(textOf).join(''), addresses }
}
