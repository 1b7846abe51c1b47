// Turns what Claude Code says into events, with no I/O. A live message and its row in a session file have the same
// uuid, so they give the same keys.
import { stripVTControlCharacters } from 'node:util'
import { notice, noticeAs } from '../../../lib/notices.ts'
import type { AgentEvent } from '../../../schemas/agent.ts'

/** The reason with which a prompt from stopped work is refused. Claude Code repeats it in a message, which is dropped. */
export const STOPPED_WORK = 'The user stopped this work in Holdfast.'

interface Block {
  type: string
  text?: string
  thinking?: string
  id?: string
  name?: string
  input?: unknown
  tool_use_id?: string
  tool_name?: string
  content?: Content
  is_error?: boolean
  source?: { type: string; media_type?: string; data?: string }
}
export type Content = string | Block[]

/** The fields that are read here. Where a file spells one differently, both are listed. */
export interface Row {
  type: string
  subtype?: string
  uuid: string
  parent_tool_use_id?: string | null
  message?: { model?: string; content?: Content; stop_reason?: string | null }
  content?: string
  level?: string
  error?: string
  isApiErrorMessage?: boolean
  aborted?: boolean
  isAbortedMidStream?: boolean
  tool_use_result?: unknown
  toolUseResult?: unknown
}

export type Translated = Extract<
  AgentEvent,
  { type: 'assistant_text' | 'thinking' | 'tool_call' | 'tool_result' | 'notice' }
>

export const blocksOf = (content: Content = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

export const textOf = (content?: Content) =>
  blocksOf(content)
    .flatMap((block) => block.text ?? block.tool_name ?? [])
    .join('\n')

export const filesOf = (content?: Content) =>
  blocksOf(content).flatMap(({ source }) =>
    source?.type === 'base64' && typeof source.data === 'string' && source.media_type?.match(/^[\w.+-]+\/[\w.+-]+$/)
      ? [{ mime: source.media_type, base64: source.data }]
      : [],
  )

export const marksStop = ({ message }: Row) =>
  !!blocksOf(message?.content)[0]?.text?.startsWith('[Request interrupted by user')

/** Removes what Claude Code adds for the model. The same tags in the middle of a text may be a file's own words. */
export function stripMarkup(text: string) {
  let rest = text
  while (rest.trimEnd().endsWith('</system-reminder>')) {
    const start = rest.lastIndexOf('<system-reminder>')
    if (start < 0 || (start > 0 && rest[start - 1] !== '\n')) break
    rest = rest.slice(0, start).trimEnd()
  }
  return /^<(tool_use_error|persisted-output|local-command-std(?:out|err))>(.*)<\/\1>$/s.exec(rest)?.[2] ?? rest
}

/** Output that only repeats another notice, or fills a gap for the model. */
const REDUNDANT =
  /^(?:$|Compacted\b|Set model to |Set effort level to |Effort level set to |No response requested\.|\(no content\))/

function commandOutput(output: string, id: string): Translated | undefined {
  const text = stripVTControlCharacters(stripMarkup(output)).trim()
  if (REDUNDANT.test(text)) return undefined
  // Reports such as /context are Markdown, and open with a heading.
  return text.startsWith('#') ? { type: 'assistant_text', id, text } : notice('command_output', { detail: text })
}

function modelError(error: string, text: string) {
  // `/login` works only in Claude Code's own terminal.
  const detail = text.replace(/ · Please run \/login|Please run \/login · /, '')
  return noticeAs(error, 'model_error', { error, detail })
}

/** A subagent's result is addressed to the model; its structured twin has the report alone. */
function subagentReport(row: Row) {
  const result = (row.tool_use_result ?? row.toolUseResult) as
    | { agentId?: string; status?: string; content?: Content }
    | null
    | undefined
  if (!result?.agentId) return undefined
  return result.status === 'async_launched' ? 'Started in the background.' : textOf(result.content) || undefined
}

/** A call that was stopped or refused gives a paragraph of orders for the model, and then any words of the user's. */
function refusal({ is_error, content }: Block) {
  const text = is_error ? textOf(content) : ''
  if (!text.startsWith("The user doesn't want to proceed with this tool use.")) return undefined
  const said = /the user said:\n(.*)/s.exec(text)?.[1]
  return said ? `Stopped by the user, who said: ${stripMarkup(said)}` : 'Stopped by the user.'
}

export interface OpenCall {
  name: string
  parent?: string
}

export class Translator {
  /** Calls that have no result yet. */
  readonly calls: Map<string, OpenCall>

  constructor(calls?: [string, OpenCall][]) {
    this.calls = new Map(calls)
  }

  /** The user's own words give no event: live, the server has logged them. */
  translate(row: Row): Translated[] {
    const parent = row.parent_tool_use_id ?? undefined
    const blocks = row.type === 'system' ? blocksOf(row.content ?? '') : blocksOf(row.message?.content)
    const events: Translated[] = []
    for (const [index, block] of blocks.entries()) {
      const key = index ? `${row.uuid}:${index}` : row.uuid
      const event = this.#event(row, block, key)
      // V8 gives a spread copy with added fields a shape of its own, which slows all that reads it.
      if (event) events.push(Object.assign(event, { key }, parent && { parent }))
    }
    return events
  }

  #event(row: Row, block: Block, id: string): Translated | undefined {
    if (row.type === 'assistant') return this.#assistant(row, block, id)
    if (row.type === 'user') return this.#user(row, block, id)
    if (row.type !== 'system') return undefined
    switch (row.subtype) {
      case 'compact_boundary':
        return notice('compacted', { summarized: true })
      case 'local_command':
        // The other such rows repeat the command.
        return row.content?.startsWith('<local-command-std') ? commandOutput(row.content, id) : undefined
      case 'local_command_output':
        return commandOutput(row.content ?? '', id)
      case 'informational':
      case 'model_refusal_fallback':
      case 'model_refusal_no_fallback': {
        if (row.content?.includes(STOPPED_WORK)) return undefined
        const level = row.subtype === 'informational' && row.level !== 'warning' ? 'info' : 'warning'
        return row.content ? notice(row.subtype, { detail: stripVTControlCharacters(row.content) }, level) : undefined
      }
      default:
        return undefined
    }
  }

  #assistant(row: Row, block: Block, id: string): Translated | undefined {
    if (block.type === 'tool_use' && block.id && block.name) {
      this.calls.set(block.id, { name: block.name, parent: row.parent_tool_use_id ?? undefined })
      return { type: 'tool_call', id: block.id, name: block.name, input: block.input ?? {} }
    }
    const text = block.text ?? block.thinking
    if (!text?.trim()) return undefined
    if (row.error || row.isApiErrorMessage) return modelError(row.error ?? 'unknown', text)
    if (row.message?.model === '<synthetic>') return commandOutput(text, id)
    const type = block.type === 'thinking' ? 'thinking' : 'assistant_text'
    return { type, id, text, ...((row.aborted || row.isAbortedMidStream) && { partial: true }) }
  }

  #user(row: Row, block: Block, id: string): Translated | undefined {
    if (block.text?.startsWith('<local-command-std')) return commandOutput(block.text, id)
    if (block.type !== 'tool_result' || !block.tool_use_id) return undefined
    const name = this.calls.get(block.tool_use_id)?.name ?? 'Tool'
    this.calls.delete(block.tool_use_id)
    const files = filesOf(block.content)
    return {
      type: 'tool_result',
      id: block.tool_use_id,
      name,
      output: subagentReport(row) ?? refusal(block) ?? stripMarkup(textOf(block.content)),
      ...(block.is_error && { isError: true }),
      ...(files.length > 0 && { files }),
    }
  }
}
