// How each finished item of a conversation reads. Only our own marks start in the first column.
import { count, size } from '../../../lib/display/format.ts'
import { outcomeOf, repliesOf } from '../../../lib/display/requests.ts'
import { rewindWarnings } from '../../../lib/display/rewinds.ts'
import { safeLine, safeText, withoutColours } from '../../../lib/safe-text.ts'
import { toolOf } from '../../../lib/tool-input.ts'
import type { ApprovalItem, Attachment, EventOf, Item, RewoundItem, ToolItem } from '../../client/index.ts'
import { clip, untab, wrap } from './layout.ts'
import { markdown } from './markdown.ts'
import { bold, cyan, dim, green, plain, red, yellow } from './style.ts'
import { callRows, describeCall, verbatim } from './tools.ts'

export interface Page {
  width: number
  cwd: string
  /** With thinking, and with all of each tool's input and output. */
  full: boolean
}

const OUTPUT_ROWS = 4
const BODY_ROWS = 16

export const indent = (rows: string[], by = '  ') => rows.map((row) => (row ? by + row : row))

export const paragraph = (text: string, width: number, mark = ' ', paint = plain) =>
  safeText(text)
    .split('\n')
    .flatMap((line, index) => wrap(paint(line), width, `${index === 0 ? mark : ' '} `))

export const aside = (text: string, width: number) => paragraph(text, width, ' ', dim)

const attachmentRows = (attachments: Attachment[] = [], width: number) =>
  attachments.flatMap(({ name, mime, bytes }) => aside(`[${name ?? mime}, ${size(bytes)}]`, width))

/** Goes under an event that should have been shown whole. */
const unfetched = (full: unknown, width: number) =>
  full ? aside('(Shortened: the rest could not be fetched.)', width) : []

/** Of a shortened event, it is not known how many lines there are. */
function abridge(rows: string[], most: number, shortened?: unknown) {
  if (shortened) return [...rows.slice(0, most), dim('… and more')]
  return rows.length <= most + 1 ? rows : [...rows.slice(0, most), dim(`… ${count(rows.length - most, 'more line')}`)]
}

export function toolLine({ name, call, state }: ToolItem, { cwd, width }: Page) {
  const { label, subject } = describeCall(name, call?.input, cwd)
  const mark = state === 'failed' ? red('✗') : state === 'done' ? green('●') : dim('○')
  return clip(`${mark} ${bold(label)} ${subject}`.trimEnd(), width)
}

/** What goes under a tool's line. */
export function toolRows({ name, call, result, state }: ToolItem, { cwd, width, full }: Page) {
  const output = withoutColours(result?.output ?? '').trimEnd()
  const extras = attachmentRows(result?.attachments, width)
  if (full) {
    const input = callRows(name, call?.input, cwd, width - 2)
    const rows = indent([...input, ...(output ? verbatim(output, width - 2, '│', dim) : [])])
    return [...rows, ...unfetched(call?.full ?? result?.full, width), ...extras]
  }
  const { body, hidesResult } = describeCall(name, call?.input, cwd)
  if (state === 'stopped') return aside('Stopped', width)
  if (hidesResult && state === 'done')
    return [...indent(abridge(body?.(width - 2) ?? [], BODY_ROWS, body && call?.full)), ...extras]
  const lines = output ? abridge(untab(safeText(output)).split('\n'), OUTPUT_ROWS, result?.full) : []
  return [...indent(lines.map((line) => dim(clip(line, width - 2)))), ...extras]
}

function stampRows(item: ApprovalItem, { cwd, width }: Page) {
  const { event, state, stamp } = item
  const { label, subject, body } = describeCall(toolOf(event), event.input, cwd)
  const about = event.kind === 'plan' || (event.kind === 'question' && event.callId) ? '' : ` · ${label} ${subject}`
  const line = `${outcomeOf(item)}${stamp?.by ? ` by ${safeLine(stamp.by)}` : ''}${about}`.trimEnd()
  const plan = event.kind === 'plan' ? [...indent(body?.(width - 2) ?? []), ''] : []
  const replies = repliesOf(event.options, item.resolution).flatMap((reply) => aside(reply, width))
  return [...plan, clip(`${state === 'allowed' ? green('✓') : dim('✗')} ${dim(line)}`, width), ...replies]
}

export function blockEnding({ partial, full }: EventOf<'assistant_text'>, width: number) {
  if (full) return unfetched(full, width)
  return partial ? aside('(Cut short.)', width) : []
}

function changesRows({ checkpoint }: EventOf<'turn_end'>, width: number) {
  if (!checkpoint?.files) return []
  const { files, added, removed = 0 } = checkpoint
  const lines = added === undefined ? '' : ` ${green(`+${added}`)} ${red(`−${removed}`)}`
  return [clip(`${dim(`± ${count(files, 'file')}`)}${lines}`, width)]
}

export function rewindSummary(event: EventOf<'rewound'>) {
  const { to, conversation, checkpoint } = event
  return [
    `${conversation ? 'Went' : 'Only the files went'} back to before #${to}.`,
    checkpoint?.files ? `${count(checkpoint.files, 'file')} restored.` : 'No file changed.',
    ...rewindWarnings(event),
  ].join(' ')
}

/** The abandoned turns are only counted, unless the page is `full`. */
function rewoundRows({ event, children }: RewoundItem, page: Page) {
  if (!event) return []
  const turns = children.filter(({ kind }) => kind === 'turn_end').length
  const rows = [dim(`#${event.pos}`), ...paragraph(rewindSummary(event), page.width, yellow('↶'))]
  if (turns === 0) return rows
  if (!page.full)
    return [...rows, ...aside(`${count(turns, 'turn')} abandoned; \`transcript --full\` has them.`, page.width)]
  const inside = children
    .map((child) => itemRows(child, { ...page, width: page.width - 4 }))
    .filter((each) => each.length > 0)
  const quoted = inside.flatMap((each) => ['', ...each]).map((row) => `  ${dim('│')} ${row}`.trimEnd())
  return [...rows, ...aside('Abandoned:', page.width), ...quoted.slice(1)]
}

export function itemRows(item: Item, page: Page): string[] {
  const { width } = page
  switch (item.kind) {
    case 'user_message': {
      const { text, attachments, steer, full } = item.event
      const rows = [
        ...paragraph(text, width, cyan('›'), bold),
        ...unfetched(full, width),
        ...attachmentRows(attachments, width),
      ]
      return steer ? [...rows, ...aside('(Steered.)', width)] : [dim(`#${item.pos}`), ...rows]
    }
    case 'assistant_text':
      return [...indent(markdown(item.event.text.trimEnd(), width - 2).rows), ...blockEnding(item.event, width)]
    case 'thinking':
      return page.full ? aside(item.event.text.trim(), width) : []
    case 'notice': {
      const { level, text } = item.event
      if (level !== 'error' && level !== 'warning') return aside(text, width)
      return paragraph(text, width, level === 'error' ? red('!') : yellow('!'))
    }
    case 'turn_end': {
      const changes = changesRows(item.event, width)
      if (item.event.reason === 'interrupted') return [dim('■ Stopped'), ...changes]
      return item.event.reason === 'error' ? [`${red('■')} ${dim('The turn failed')}`, ...changes] : changes
    }
    case 'rewound':
      return rewoundRows(item, page)
    case 'approval':
      return stampRows(item, page)
    case 'tool':
      return [toolLine(item, page), ...toolRows(item, page)]
  }
}
