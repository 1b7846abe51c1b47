// ACP describes a call by its kind and content. Clients draw calls by name, so each is given the name and the input of
// the tool in schemas/tools.ts that it resembles. Whatever else the agent sent stays in the input, where a card lists it.
import type { Diff, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk'
import { join } from 'shlex'
import type { ToolInput, ToolName } from '../../../schemas/tools.ts'
import { filesOf, textOf } from './content.ts'
import { fieldsOf, textIn, without, type Fields } from '../values.ts'

export interface Tool {
  name: string
  input: Fields
}

/** Makes the compiler check a mapped call against the vocabulary. */
const tool = <Name extends ToolName>(
  name: Name,
  input: { [Field in keyof ToolInput<Name>]: unknown } & Fields,
): Tool => ({ name, input })

const CONTEXT_LINES = 3
const SHELL = /^(?:(?:\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/)?(?:ba|z)?sh$/
/** What Codex records about a call, as opposed to what the call does. */
const BOOKKEEPING = [
  'call_id',
  'approval_id',
  'turn_id',
  'process_id',
  'started_at_ms',
  'source',
  'parsed_cmd',
  'auto_approved',
  'available_decisions',
  'proposed_execpolicy_amendment',
]
/** How Codex's history begins a command's output. */
const OUTPUT_HEADER = /^Chunk ID: .*\n(?:.*\n){1,4}?Output:\n/
const KINDS: Partial<Record<ToolKind, string>> = { delete: 'Delete', move: 'Move', think: 'Think', fetch: 'Fetch' }

export const diffsOf = ({ content }: ToolCallUpdate) => content?.filter((item) => item.type === 'diff') ?? []
const blocksIn = ({ content }: ToolCallUpdate) =>
  content?.flatMap((item) => (item.type === 'content' ? item.content : [])) ?? []
export const wordsOf = (call: ToolCallUpdate) => blocksIn(call).map(textOf).filter(Boolean).join('\n')

/** Agents send whole files. Only the part that differs is kept, so that a small edit is a small event. */
function changeOf({ path, oldText, newText }: Diff) {
  const [before, after] = [(oldText ?? '').split(/(?<=\n)/), newText.split(/(?<=\n)/)]
  const shorter = Math.min(before.length, after.length)
  let [head, tail] = [0, 0]
  while (head < shorter && before[head] === after[head]) head++
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  const middle = (lines: string[]) =>
    lines.slice(Math.max(0, head - CONTEXT_LINES), lines.length - Math.max(0, tail - CONTEXT_LINES)).join('')
  return { file_path: path, old_string: middle(before), new_string: middle(after) }
}

/** What a Codex patch does that its diffs cannot show. */
function besideDiffs({ changes, reason, grant_root }: Fields): Fields {
  const also = Object.entries(fieldsOf(changes)).flatMap(([path, change]) => {
    const { type, move_path } = fieldsOf(change)
    if (type === 'delete') return `Deletes ${path}`
    return typeof move_path === 'string' ? `Moves ${path} to ${move_path}` : []
  })
  return { reason, grant_root, also: also.join('\n') || undefined }
}

function edit(diffs: Diff[], raw: Fields): Tool {
  const [{ path, oldText, newText }] = diffs as [Diff]
  const more = besideDiffs(raw)
  if (diffs.length > 1) {
    const description = [...new Set(diffs.map(({ path }) => path))].join(', ')
    return tool('Patch', { description, edits: diffs.map(changeOf), ...more })
  }
  if (!oldText) return tool('Write', { file_path: path, content: newText, ...more })
  return tool('Edit', { ...changeOf(diffs[0]!), ...more })
}

function commandLine(command: unknown) {
  if (!Array.isArray(command)) return textIn(command)
  const words = command.map(String)
  const [shell = '', flag = '', script, ...rest] = words
  return SHELL.test(shell) && /^-l?c$/.test(flag) && rest.length === 0 ? script : join(words)
}

function run(call: ToolCallUpdate, raw: Fields, cwd: string): Tool {
  const command = commandLine(raw.command ?? raw.cmd)
  // With no input, the title is the command and the content explains it, until the output takes its place.
  const explained = command || call.status !== 'pending' ? undefined : wordsOf(call)
  const description = textIn(raw.description ?? raw.reason ?? raw.justification) ?? textIn(explained)
  const used = ['description', 'reason', 'justification', ...(command ? ['command', 'cmd'] : [])]
  const rest = without(raw, raw.cwd === cwd ? [...used, 'cwd'] : used)
  return tool('Bash', { command: command ?? call.title ?? '', description, ...rest })
}

export function todoList(entries: unknown[]): Tool {
  const todos = entries.map(fieldsOf).map(({ content, step, status }) => ({ content: content ?? step, status }))
  return tool('TodoWrite', { todos })
}

export function toolOf(call: ToolCallUpdate, cwd: string): Tool {
  const { kind, rawInput, locations } = call
  const title = textIn(call.title)
  const given = typeof rawInput === 'string' || Array.isArray(rawInput) ? { input: rawInput } : fieldsOf(rawInput)
  const raw = without(given, 'turn_id' in given ? BOOKKEEPING : [])
  const path = locations?.[0]?.path
  const todos = title === 'update_plan' ? raw.plan : /todo/i.test(call.name ?? title ?? '') && raw.todos

  if (diffsOf(call).length > 0) return edit(diffsOf(call), raw)
  if (kind === 'execute' || 'parsed_cmd' in given || title === 'exec_command') return run(call, raw, cwd)
  if (Array.isArray(todos)) return todoList(todos)
  if (path && (kind === 'read' || (kind === 'edit' && typeof raw.content === 'string'))) {
    const repeats = Object.keys(raw).filter((name) => raw[name] === path)
    return tool(kind === 'read' ? 'Read' : 'Write', { file_path: path, ...without(raw, repeats) })
  }
  if (kind === 'search') return tool('Grep', { pattern: textIn(raw.query) ?? title, ...raw })
  if (kind === 'fetch' && textIn(raw.url)) return tool('WebFetch', { url: raw.url, ...raw })

  const name = call.name ?? (title && /^\w+$/.test(title) ? title : ((kind && KINDS[kind]) ?? 'Tool'))
  const files = Object.keys(raw).length === 0 && path ? locations.map((each) => each.path) : undefined
  return { name, input: { title: title === name ? undefined : title, files, ...raw } }
}

/** Any value as lines of text, with no JSON syntax. */
function plain(value: unknown, indent = ''): string {
  if (typeof value !== 'object') return value === undefined ? '' : `${value as string}`
  const line = ([name, each]: [string, unknown]) =>
    `${indent}${Array.isArray(value) ? '-' : `${name}:`}${typeof each === 'object' ? '\n' : ' '}${plain(each, `${indent}  `)}`
  return Object.entries(value ?? {})
    .map(line)
    .join('\n')
}

export function resultOf(call: ToolCallUpdate) {
  const raw = fieldsOf(call.rawOutput)
  const streams = [raw.stdout, raw.stderr].filter((stream) => typeof stream === 'string')
  const printed = raw.aggregated_output ?? raw.output ?? (streams.length > 0 ? streams.join('') : call.rawOutput)
  const files = blocksIn(call).flatMap(filesOf)
  const text = wordsOf(call) || (files.length > 0 ? '' : plain(printed))
  const header = OUTPUT_HEADER.exec(text)?.[0] ?? ''
  return {
    output: text.slice(header.length),
    isError: call.status === 'failed' || /exited with code [^0]/.test(header) || undefined,
    files: files.length > 0 ? files : undefined,
  }
}
