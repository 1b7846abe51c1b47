import MarkdownIt from 'markdown-it'
import { stripVTControlCharacters } from 'node:util'
import { safeText } from '../../lib/safe-text.ts'
import { oneLine } from '../../lib/text.ts'

/** An export may be printed, so nothing in it can steer a terminal. */
const printable = (text: string) => safeText(stripVTControlCharacters(text).replace(/\r\n?/g, '\n'))

/** A short text within a line, with no meaning as Markdown. */
export const inline = (text: string, length = 1000) =>
  safeText(oneLine(text, length)).replace(/[\\`*[\]<&~]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&')

/** A block whose fence is longer than any in the text. */
export function fenced(text: string, language = '') {
  const body = printable(text)
  let fence = '```'
  for (const [run] of body.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``
  return `${fence}${language}\n${body}${body.endsWith('\n') ? '' : '\n'}${fence}`
}

export const quoted = (text: string) => text.replace(/^(?<![\u2028\u2029])/gm, '> ')

const OPENING = /^([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?!`)(?=[^`]*$)|~{3,})/
/** An escape or a code span, which stay as they are, or the start of a tag or an image. */
const LIVE = /\\.|(?<!`)(`{1,9})(?!`).{1,500}?(?<!`)\1(?!`)|(<(?!https?:\/\/)(?=[a-z/!?])|!(?=\[))/gi

/** Reads blocks as other programs will, without the app's additions. */
const blocks = new MarkdownIt().disable(['inline', 'linkify', 'replacements', 'smartquotes'])

/** The numbers of the lines that are code by their indentation. */
function indentedCode(text: string) {
  const lines = new Set<number>()
  if (!/ {4}|\t/.test(text)) return lines
  for (const { type, map } of blocks.parse(text, {}))
    if (type === 'code_block') for (let line = map![0]; line < map![1]; line++) lines.add(line)
  return lines
}

/**
 * Markdown that someone wrote, made safe to put among the rest: a fence that it leaves open is closed, and, as in the
 * app, HTML is text and no image loads.
 */
export function contained(markdown: string) {
  let open: { lead: string; fence: string; closing: RegExp } | undefined
  const text = printable(markdown).trimEnd()
  const lines = text.split('\n')
  const code = indentedCode(text)
  for (const [index, line] of lines.entries()) {
    if (code.has(index)) {
      open = undefined
      continue
    }
    // A fence in a list or a quote ends with it.
    if (open && line.trim() && !line.startsWith(open.lead.trimEnd() || (open.lead && ' '))) open = undefined
    if (open) {
      if (open.closing.test(line)) open = undefined
      continue
    }
    const [, prefix = '', fence] = OPENING.exec(line) ?? []
    if (fence) {
      const lead = prefix.replace(/[^>\t]/g, ' ')
      const closing = new RegExp(`^[ \\t>]{0,${lead.length}} {0,3}${fence[0]}{${fence.length},}\\s*$`)
      open = { lead, fence, closing }
    } else lines[index] = line.replace(LIVE, (found, _, live) => (live ? `\\${found}` : found))
  }
  // After a list, an indented start would continue it, and its code be live. An unused link definition ends the list.
  const separator = code.size > 0 && /^\n*[ \t]/.test(text) ? '[//]: #\n\n' : ''
  return separator + lines.join('\n') + (open ? `\n${open.lead}${open.fence}` : '')
}
