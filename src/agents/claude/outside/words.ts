// Claude Code files many things as the user's rows. This finds what the user really said in one.
import type { PastEvent } from '../../../../plugins/imports/outside.ts'
import { notice } from '../notices.ts'
import { blocksOf, filesOf, marksStop, stripMarkup, type Content, type Row } from '../translate.ts'

interface Origin {
  origin?: { kind?: string }
  isMeta?: boolean
}

/** With the fields that only a file has. */
export interface FileRow extends Row, Origin {
  timestamp?: string
  cwd?: string
  parentUuid?: string | null
  isSidechain?: boolean
  isCompactSummary?: boolean
  /** A change of settings, written as if it had been typed. */
  noCommandRan?: boolean
  attachment?: Origin & { type?: string; commandMode?: string; prompt?: Content; source_uuid?: string }
}

/** What Claude Code, an editor or a hook puts ahead of the user's words, or in their place. */
const ADDED =
  /^\s*<(system-reminder|ide_\w+|local-command-\w+|task-notification|bash-notification|teammate-message|[\w-]+-hook)[ >]/
const PASTE_EDGE = /<pasted_content id="[^"<>]*">\n?|\n?<\/pasted_content(?: id="[^"<>]*")?>/g

function inside(tag: string, text: string) {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)]
  return start < 0 || end < start ? '' : text.slice(start + tag.length + 2, end).trim()
}

function asTyped(written: string) {
  let text = written
  for (let added; (added = ADDED.exec(text));) {
    const close = `</${added[1]}>`
    const end = text.indexOf(close)
    if (end < 0) break
    text = text.slice(end + close.length).trimStart()
  }
  if (/^<command-(name|message)>/.test(text)) {
    const name = inside('command-name', text) || inside('command-message', text)
    return `${name.replace(/^\/?/, '/')} ${inside('command-args', text)}`.trim()
  }
  if (text.startsWith('<bash-input>')) return `! ${inside('bash-input', text)}`
  if (text.startsWith('<user-memory-input>')) return `# ${inside('user-memory-input', text)}`
  return stripMarkup(text).replace(PASTE_EDGE, '')
}

const byPerson = ({ origin, isMeta }: Origin) => !isMeta && (origin?.kind ?? 'human') === 'human'

function message(content: Content | undefined, key: string, steer?: true): PastEvent | undefined {
  const blocks = blocksOf(content)
  const texts = blocks.flatMap(({ type, text }) => (type === 'text' && text ? text : []))
  const [first = ''] = texts
  if (/^<bash-std(out|err)>/.test(first)) {
    const output = `${inside('bash-stdout', first)}\n${inside('bash-stderr', first)}`.trim()
    return output ? { ...notice('info', 'command_output', output), key } : undefined
  }
  const text = texts
    .map(asTyped)
    .filter((typed) => typed.trim())
    .join('\n\n')
  const files = filesOf(blocks)
  if (!text && files.length === 0) return undefined
  return { type: 'user_message', id: key, key, text, ...(steer && { steer }), ...(files.length > 0 && { files }) }
}

/** A message has the key that the adapter gives when Claude Code takes it: the uuid that it was sent with. */
export function wordsOf(row: FileRow): PastEvent | undefined {
  const { type, uuid, attachment } = row
  if (type === 'attachment') {
    const steers = attachment?.type === 'queued_command' && (attachment.commandMode ?? 'prompt') === 'prompt'
    return steers && byPerson(attachment) ? message(attachment.prompt, attachment.source_uuid ?? uuid, true) : undefined
  }
  if (type === 'system') {
    if (row.subtype === 'turn_duration') return { type: 'turn_end', reason: 'done', key: uuid }
    return row.subtype === 'local_command' && row.content?.startsWith('<command-')
      ? message(row.content, uuid)
      : undefined
  }
  if (type !== 'user' || !byPerson(row) || row.isCompactSummary || row.noCommandRan) return undefined
  if (marksStop(row)) return { type: 'turn_end', reason: 'interrupted', key: uuid }
  const content = row.message?.content
  // Words that come with a tool's result were said during the turn.
  const withResult = blocksOf(content).some((block) => block.type === 'tool_result')
  return withResult ? message(content, `${uuid}:words`, true) : message(content, uuid)
}
