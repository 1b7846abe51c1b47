import { oneLine } from './text.ts'

const MAX_SUBJECT = 72
const MAX_BODY = 1000
const CODE_BLOCK = /^ *(```|~~~)[^]*?(^ *\1|(?![^]))/gm
/** Headings, tables, questions, offers and a bare "Done" say nothing about the change. */
const CHATTER = /^(#|\||let me know|(all )?done\W*$)|\?$/i

function subjectOf(text: string) {
  const line = oneLine(text, MAX_SUBJECT + 1)
  const fitted = line.length > MAX_SUBJECT ? oneLine(line.replace(/ \S*$/, ''), MAX_SUBJECT) : line
  return fitted.replace(/[.:,…]+$/, '')
}

/** A commit message to edit: the title, then the start of the last reply that says anything. Replies are oldest first. */
export function draftMessage(title: string, replies: string[]): string {
  const summaries = replies.map((reply) =>
    reply
      .replace(CODE_BLOCK, '')
      .split(/\n\s*\n/)
      .map((paragraph) =>
        paragraph
          .replace(/\*\*(\S.*?)\*\*/g, '$1')
          .replaceAll('\0', '')
          .trim(),
      )
      .filter((paragraph) => paragraph && !CHATTER.test(paragraph)),
  )
  const paragraphs = summaries.findLast((summary) => summary.length > 0) ?? []
  let length = 0
  const body = paragraphs.filter((paragraph) => (length += paragraph.length) <= MAX_BODY)
  // What a last colon led to has been left out.
  if (body.at(-1)?.endsWith(':')) body.pop()
  return [subjectOf(title) || subjectOf(paragraphs[0] ?? '') || 'Update files', ...body].join('\n\n')
}
