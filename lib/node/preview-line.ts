import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { hasMarks, isMarkdown } from '../markdown/detect.ts'
import type * as ShownText from '../markdown/shown-text.ts'
import { safeText, withoutColours } from '../safe-text.ts'
import { cut, oneLine } from '../text.ts'

const LENGTH = 160
/** Room for the marks and addresses around that much text. */
const SOURCE_LENGTH = 2000

let loaded: typeof ShownText | undefined

/** The parser is loaded by the first text that needs it, so that a server starts without it. */
function withoutMarks(markdown: string) {
  if (!hasMarks(markdown)) return markdown
  loaded ??= createRequire(import.meta.url)(fileURLToPath(import.meta.resolve('#lib/markdown/shown-text.js')))
  return loaded!.shownText(markdown).text
}

/** The start of a text, for the session list or a notification. */
export const previewLine = (text: string) => cut(safeText(oneLine(text, LENGTH)), LENGTH)

/** Every block of text that an agent writes gets one, so only as many paragraphs are parsed as may fill the line. */
export function markdownPreview(markdown: string) {
  const source = cut(markdown, SOURCE_LENGTH)
  // A link's definition may follow its use.
  for (let least = source.includes(']:') ? SOURCE_LENGTH : LENGTH; ;) {
    const end = source.indexOf('\n\n', least)
    const line = previewLine(withoutMarks(end < 0 ? source : source.slice(0, end)))
    if (end < 0 || line.length === LENGTH) return line
    least = end * 2
  }
}

export function noticePreview(text: string) {
  const start = withoutColours(cut(text, SOURCE_LENGTH))
  return isMarkdown(start) ? markdownPreview(start) : previewLine(start)
}
