import type { ToolCallUpdate } from '@agentclientprotocol/sdk'
import type { AgentEvent, Files } from '../../../schemas/agent.ts'
import { diffsOf, resultOf, toolOf, type Tool } from './tools.ts'
import { fieldsOf, textIn, without } from '../values.ts'

export type CallEvent = Extract<AgentEvent, { type: 'tool_call' | 'tool_result' }>

interface Call {
  id: string
  /** All that the agent has said of it so far. */
  known: ToolCallUpdate
  /** The name under which it has been logged. */
  name?: string
  denial?: string
  /** Output that came in pieces, as for a terminal. */
  printed?: string
  /** Its turn has ended. It can still finish, or its id can be used again. */
  old?: boolean
}

const isFinished = ({ status }: ToolCallUpdate) => status === 'completed' || status === 'failed'

/** Some agents announce a call while the model is still writing its input. */
function isIncomplete(call: ToolCallUpdate) {
  if (diffsOf(call).length > 0) return false
  if (call.kind === 'edit') return true
  const hasInput = Object.keys(without(fieldsOf(call.rawInput), ['cwd'])).length > 0
  return call.status === 'pending' && typeof call.rawInput === 'object' && !hasInput
}

/** An agent revises a call in any number of updates. The log gets it once, and then its result once. */
export class Calls {
  readonly #open = new Map<string, Call>()
  readonly #finished = new Set<string>()
  readonly #cwd: string
  readonly #newId: () => string
  readonly #emit: (event: CallEvent) => void
  #todos?: string

  constructor(cwd: string, newId: () => string, emit: (event: CallEvent) => void) {
    this.#cwd = cwd
    this.#newId = newId
    this.#emit = emit
  }

  /** With `more`, its output may follow even if it is said to be finished. */
  begin(update: ToolCallUpdate, more = false) {
    this.#forgetEarlier(update)
    this.update(update, more)
  }

  update(update: ToolCallUpdate, more = false) {
    if (this.#finished.has(update.toolCallId)) return
    const call = this.#merge(update)
    if (isFinished(call.known) && !more) this.#finish(call)
    else if (!isIncomplete(call.known)) this.#log(call)
  }

  /** Logs the call that a permission request is about, which the agent may not have announced. */
  asked(update: ToolCallUpdate) {
    this.#forgetEarlier(update)
    const call = this.#merge(update)
    this.#log(call)
    const { known } = call
    // Drops the text of the permission request, so that it is not later taken for the call's output.
    call.known = { ...known, content: diffsOf(known) }
    const deny = (denial: string) => void (call.denial = denial)
    return { callId: call.id, known, deny, ...toolOf(known, this.#cwd) }
  }

  /** Logs something that is no call of the agent's, but is drawn like one. */
  show({ name, input }: Tool, files?: Files) {
    // Some agents report a to-do list both as a call and as a plan.
    if (name === 'TodoWrite' && JSON.stringify(input) === this.#todos) return
    const id = this.#newId()
    this.#logAs(id, { name, input })
    this.#emit({ type: 'tool_result', id, name, output: '', files })
  }

  logIncomplete() {
    for (const call of this.#open.values()) this.#log(call)
  }

  endTurn() {
    this.logIncomplete()
    for (const call of this.#open.values()) {
      if (call.denial || isFinished(call.known)) this.#finish(call)
      else call.old = true
    }
    this.#todos = undefined
  }

  #forgetEarlier({ toolCallId }: ToolCallUpdate) {
    this.#finished.delete(toolCallId)
    if (this.#open.get(toolCallId)?.old) this.#open.delete(toolCallId)
  }

  #merge(update: ToolCallUpdate) {
    const call = this.#open.get(update.toolCallId) ?? { id: this.#newId(), known: update }
    const changes = Object.entries(update).filter(([, value]) => value !== null && value !== undefined)
    call.known = { ...call.known, ...Object.fromEntries(changes) }
    const piece = textIn(fieldsOf(update._meta?.terminal_output_delta ?? update._meta?.terminal_output).data)
    if (piece) call.printed = (call.printed ?? '') + piece
    this.#open.set(update.toolCallId, call)
    return call
  }

  #log(call: Call) {
    return (call.name ??= this.#logAs(call.id, toolOf(call.known, this.#cwd)))
  }

  #logAs(id: string, { name, input }: Tool) {
    if (name === 'TodoWrite') this.#todos = JSON.stringify(input)
    this.#emit({ type: 'tool_call', id, name, input })
    return name
  }

  #finish(call: Call) {
    const { id, known, denial } = call
    const name = this.#log(call)
    const denied = denial && known.status !== 'completed' && { output: denial, isError: true }
    const result = resultOf({ ...known, rawOutput: call.printed ?? known.rawOutput })
    // It would only repeat the list, as JSON.
    if (name === 'TodoWrite' && !result.isError) result.output = ''
    this.#emit({ type: 'tool_result', id, name, ...(denied || result) })
    this.#open.delete(known.toolCallId)
    this.#finished.add(known.toolCallId)
  }
}
