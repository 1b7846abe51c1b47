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

export const markdownPreview = (markdown: string) => previewLine(withoutMarks(cut(markdown, SOURCE_LENGTH)))

export function noticePreview(text: string) {
  const start = withoutColours(cut(text, SOURCE_LENGTH))
  return isMarkdown(start) ? markdownPreview(start) : previewLine(start)
}
