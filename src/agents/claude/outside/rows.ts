import { TypeCompiler } from '@sinclair/typebox/compiler'
import type { PastEvent } from '../../../../schemas/external-sessions.ts'
import { AgentEvent } from '../../../../schemas/agent.ts'
import { textOf, Translator, type OpenCall } from '../translate.ts'
import { delegates, digest, digestOfRow } from './subagents.ts'
import { wordsOf, type FileRow } from './words.ts'

const MAX_DEPTH = 200
const agentEvent = TypeCompiler.Compile(AgentEvent)

/** JSON that nests far enough can be parsed, but not written again. */
const tooDeep = (value: unknown, depth = 0): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth > MAX_DEPTH || Object.values(value).some((item) => tooDeep(item, depth + 1)))

const isSound = (event: PastEvent) =>
  typeof event.key === 'string' &&
  (event.type === 'user_message' || agentEvent.Check(event)) &&
  !(event.type === 'tool_call' && tooDeep(event.input))

/** Older versions give no reason even for a reply that is whole. Those that name the requested model always do. */
const goesOn = ({ message, requestedModel }: FileRow) =>
  message?.stop_reason ? ['tool_use', 'pause_turn'].includes(message.stop_reason) : requestedModel !== undefined

/** An older file has only the name that the API answered with, which may be retired, or not the provider's own. */
function modelOf({ message, requestedModel }: FileRow) {
  return typeof requestedModel === 'string' ? requestedModel : /opus|sonnet|haiku/.exec(`${message?.model}`)?.[0]
}

/** A command that Claude Code runs by itself is over once it has printed, even if that was nothing. */
const endsCommand = (row: FileRow) =>
  row.type !== 'assistant' && /^<(local-command|bash)-std/.test(row.content ?? textOf(row.message?.content))

/** What later rows refer back to. */
export interface Memory {
  calls: [id: string, call: OpenCall][]
  /** The digest of each open call's prompt, until its subagent is found. */
  prompts: [call: string, digest: string][]
  /** The call that each row of a running subagent belongs to, where those rows are in the session's own file. */
  chains: [uuid: string, call: string][]
}

/** Turns a session's rows into events: through the translator that live messages take, and the user's words. */
export class Rows {
  readonly #translator: Translator
  readonly #prompts: Map<string, string>
  readonly #chains: Map<string, string>

  constructor(memory?: Memory) {
    this.#translator = new Translator(memory?.calls)
    this.#prompts = new Map(memory?.prompts)
    this.#chains = new Map(memory?.chains)
  }

  get memory(): Memory {
    return { calls: [...this.#translator.calls], prompts: [...this.#prompts], chains: [...this.#chains] }
  }

  /** The open call that a subagent with this cue belongs to. A prompt claims one call, once. */
  callFor(cue?: string) {
    if (cue === undefined) return undefined
    const call = this.#translator.calls.has(cue) ? cue : [...this.#prompts].find(([, prompt]) => prompt === cue)?.[0]
    if (call !== undefined) this.#prompts.delete(call)
    return call
  }

  /** `parent` is given for a subagent's own file. Undefined for a row that makes no sense. */
  read(row: FileRow, parent?: string): PastEvent[] | undefined {
    try {
      return this.#eventsOf(row, parent)
    } catch {
      return undefined
    }
  }

  #eventsOf(row: FileRow, parent?: string): PastEvent[] {
    if (!['user', 'assistant', 'system', 'attachment'].includes(row.type)) return []
    if (typeof row.uuid !== 'string') throw new Error('A row has no uuid')
    if (row.isSidechain) parent ??= this.#chainOf(row)
    // No call asked for it: Claude Code warms subagents up by itself.
    if (row.isSidechain && parent === undefined) return []

    row.parent_tool_use_id = parent
    const events = this.#translator.translate(row) as PastEvent[]
    // A subagent's prompt is in its call.
    const words = parent === undefined && wordsOf(row)
    if (words) events.push(words)
    if (parent === undefined && endsCommand(row))
      events.push({ type: 'turn_end', reason: 'done', key: `${row.uuid}:end` })
    if (!events.every(isSound)) throw new Error('A row has a field of the wrong type')
    const at = events.length > 0 && Date.parse(row.timestamp ?? '')
    for (const event of events) {
      if (at) event.at = at
      if (parent === undefined && row.type === 'assistant')
        Object.assign(event, { model: modelOf(row), goesOn: goesOn(row) })
      this.#note(event)
    }
    return events
  }

  #chainOf(row: FileRow) {
    const call = this.#chains.get(row.parentUuid ?? '') ?? this.callFor(digestOfRow(row))
    // A broken line breaks its chain. The rest then goes to the subagent that wrote last.
    const found = call ?? (row.parentUuid ? [...this.#chains.values()].at(-1) : undefined)
    if (found !== undefined) this.#chains.set(row.uuid, found)
    return found
  }

  #note(event: PastEvent) {
    if (event.type === 'tool_call' && delegates(event)) {
      const { prompt } = Object(event.input) as { prompt?: unknown }
      if (typeof prompt === 'string') this.#prompts.set(event.id, digest(prompt))
    } else if (event.type === 'tool_result' && delegates(event)) {
      this.#prompts.delete(event.id)
      for (const [uuid, call] of this.#chains) if (call === event.id) this.#chains.delete(uuid)
    }
  }
}
