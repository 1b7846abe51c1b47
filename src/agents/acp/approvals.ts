import { realpathSync } from 'node:fs'
import { isAbsolute, sep } from 'node:path'
import type {
  CreateElicitationRequest,
  PermissionOptionKind,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk'
import type { ApprovalOption } from '../../../schemas/events.ts'
import type { AgentHost, Answer } from '../adapter.ts'
import { elicitationCard, NOT_ANSWERED } from '../elicitation.ts'
import { OpenCards } from '../open-cards.ts'
import { fieldsOf, textIn } from '../values.ts'
import { wordsOf } from './tools.ts'
import type { Translator } from './translate.ts'

type Asked = ReturnType<Translator['calls']['asked']>

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } }

const selected = (optionId: string): RequestPermissionResponse => ({ outcome: { outcome: 'selected', optionId } })

/** In the order in which they are offered. Ids and labels differ from agent to agent; only the kind has a meaning. */
const EFFECTS: Record<PermissionOptionKind, ApprovalOption['effect']> = {
  allow_once: 'allow_once',
  allow_always: 'allow_always',
  reject_once: 'deny',
  reject_always: 'deny',
}

const optionsOf = ({ options }: RequestPermissionRequest) =>
  Object.entries(EFFECTS).flatMap(([kind, effect]) =>
    options
      .filter((option) => option.kind === kind)
      .map(({ optionId, name }) => ({ id: optionId, label: name, effect })),
  )

function cardFor({ known, name, input }: Asked) {
  const words = textIn(wordsOf(known))
  const plan = known.kind === 'switch_mode' && (textIn(fieldsOf(known.rawInput).plan) ?? words)
  if (plan) return { kind: 'plan' as const, name, input: { plan } }
  // A command's card already says what it is for.
  return { kind: 'tool' as const, name, input: name === 'Bash' ? input : { details: words, ...input } }
}

/** Gemini CLI asks before it reads a file that the prompt links to, and names it only in the title. */
const linkedFile = ({ toolCall: { kind, title } }: RequestPermissionRequest) =>
  (kind === 'read' && /^Allow access to absolute path: (.+)$/.exec(title ?? '')?.slice(1)) || []

const filesRead = ({ name, known }: Asked) => (name === 'Read' ? (known.locations ?? []).map(({ path }) => path) : [])

/** Whether there are files, and all are inside the folder once links are followed. */
function areInside(folder: string, paths: string[]) {
  try {
    const root = realpathSync.native(folder) + sep
    return paths.length > 0 && paths.every((path) => isAbsolute(path) && realpathSync.native(path).startsWith(root))
  } catch {
    return false
  }
}

/** Turns an agent's requests for permission or for input into cards. */
export class Approvals extends OpenCards {
  readonly #translator: Translator
  readonly #attachments: string
  readonly #remark: (text: string) => void

  /** ACP has no place for the reason of a denial, so `remark` gets it as words for the agent. */
  constructor(emit: AgentHost['emit'], translator: Translator, attachments: string, remark: (text: string) => void) {
    super(emit)
    this.#translator = translator
    this.#attachments = attachments
    this.#remark = remark
  }

  async ask(request: RequestPermissionRequest, signal: AbortSignal, background?: true) {
    const options = optionsOf(request)
    if (options.length === 0) return CANCELLED
    const once = options.find(({ effect }) => effect === 'allow_once')
    if (once && areInside(this.#attachments, linkedFile(request))) return selected(once.id)
    const asked = this.#translator.calls.asked(request.toolCall)
    if (once && areInside(this.#attachments, filesRead(asked))) return selected(once.id)
    const choices = options.map((option) => ({
      ...option,
      result: ({ message }: Answer) => {
        if (option.effect === 'deny') this.#deny(asked, message)
        return selected(option.id)
      },
    }))
    return this.show({ ...cardFor(asked), callId: asked.callId, choices, background }, signal, CANCELLED)
  }

  async elicit(request: CreateElicitationRequest, signal: AbortSignal, background?: true) {
    if (request.mode !== 'form' && request.mode !== 'url') return NOT_ANSWERED
    this.#translator.endBlock()
    return this.show({ ...elicitationCard(request), background }, signal, NOT_ANSWERED)
  }

  #deny({ known, name, deny }: Asked, message?: string) {
    deny(message ? `The user denied this: ${message}` : 'The user denied this.')
    if (message) this.#remark(`I denied ${JSON.stringify(known.title ?? name)}: ${message}`)
  }
}
