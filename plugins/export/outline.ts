import { LRUCache } from 'lru-cache'
import { isDeepStrictEqual } from 'node:util'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import { oneLine, utcTime } from '../../lib/text.ts'
import { asInput, asText, subjectOf } from '../../lib/tool-input.ts'
import { timeOf } from '../../lib/turns.ts'
import { placed, type EventContext } from './render.ts'
import { inline } from './syntax.ts'

/** Calls are remembered past their result, since a subagent can go on in the background. */
const MAX_CALLS = 2000
const SPOKEN = new Set(['assistant_text', 'thinking', 'tool_call', 'tool_result', 'approval_request'])

function labelOf({ name, input }: EventOf<'tool_call'>) {
  const subject = asText(asInput(input).description) || subjectOf(name, input)
  // A copy, because a slice would keep the whole text in memory.
  return Array.from(oneLine(subject, 80)).join('')
}

/** Shortened inputs can look alike and differ. */
const repeats = (request: EventOf<'approval_request'>, call?: EventOf<'tool_call'>) =>
  request.kind === 'tool' &&
  !!call &&
  call.id === request.callId &&
  !call.full &&
  !request.full &&
  isDeepStrictEqual(call.input, request.input)

/** Follows a log in its own order, and says who is speaking whenever that changes. */
export class Outline {
  readonly #agent: string
  readonly #calls = new LRUCache<string, { subject: string; depth: number }>({ max: MAX_CALLS })
  readonly #openOptions = new Map<string, EventContext['options']>()
  #speaker: string | undefined
  #abandoned = false
  #subagent: string | undefined
  #lastCall: EventOf<'tool_call'> | undefined

  constructor(agent: string) {
    this.#agent = agent
  }

  /** What to write before this event, and how to write the event. */
  next(event: LoggedEvent, abandoned: boolean) {
    const crosses = abandoned !== this.#abandoned
    this.#abandoned = abandoned
    if (crosses) this.#speaker = undefined
    const { lead, context } = this.#place(event)
    const edge = `\n---\n\n*${abandoned ? 'What follows was abandoned by a rewind' : 'The abandoned part ends here'}*\n\n`
    return { lead: crosses ? edge + lead : lead, context }
  }

  #place(event: LoggedEvent): { lead: string; context: EventContext } {
    const { type, parent } = event
    const starter = parent === undefined ? undefined : (this.#calls.get(parent) ?? { subject: '', depth: 0 })
    const depth = starter ? starter.depth + 1 : 0
    const context: EventContext = { depth }
    let lead = ''

    if (type === 'user_message' || type === 'message_queued') {
      const note = type === 'message_queued' ? ', still queued' : event.steer ? ', during the turn' : ''
      if (!starter) lead = `## You (${utcTime(timeOf(event))}${note}${this.#abandoned ? ', abandoned' : ''})\n\n`
      if (!starter) this.#speaker = 'user'
    } else if (SPOKEN.has(type) && this.#speaker !== 'agent') {
      lead = `## ${inline(this.#agent)}${this.#abandoned ? ' (abandoned)' : ''}\n\n`
      this.#speaker = 'agent'
      this.#subagent = undefined
    }
    if (type === 'approval_request') this.#openOptions.set(event.id, event.options)
    if (type === 'approval_resolved') {
      context.options = this.#openOptions.get(event.id)
      this.#openOptions.delete(event.id)
    }
    if (!SPOKEN.has(type)) return { lead, context }

    if (starter && parent !== this.#subagent) {
      const gap = this.#subagent === undefined ? '' : '\n'
      lead += gap + placed([`**Subagent${starter.subject && `: ${inline(starter.subject)}`}**`], depth)
    } else if (!starter && this.#subagent !== undefined) lead += '\n'
    this.#subagent = parent

    if (type === 'tool_result' && event.id !== this.#lastCall?.id) {
      const subject = this.#calls.get(event.id)?.subject
      context.call = subject ? `${event.name} (${subject})` : event.name
    }
    if (type === 'approval_request') context.repeats = repeats(event, this.#lastCall)
    if (type === 'tool_call') this.#calls.set(event.id, { subject: labelOf(event), depth })
    if (type !== 'approval_request') this.#lastCall = type === 'tool_call' ? event : undefined
    return { lead, context }
  }
}
