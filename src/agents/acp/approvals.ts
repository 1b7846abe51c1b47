import type {
  PermissionOptionKind,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk'
import type { ApprovalOption } from '../../../schemas/events.ts'
import type { AgentHost, Answer } from '../adapter.ts'
import { wordsOf } from './tools.ts'
import type { Translator } from './translate.ts'
import { fieldsOf, textIn } from './values.ts'

type Asked = ReturnType<Translator['calls']['asked']>

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } }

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

/** The permission requests that wait for an answer. */
export class Approvals {
  readonly #open = new Map<
    string,
    { asked: Asked; options: ApprovalOption[]; resolve(response: RequestPermissionResponse): void }
  >()
  readonly #emit: AgentHost['emit']
  readonly #translator: Translator

  constructor(emit: AgentHost['emit'], translator: Translator) {
    this.#emit = emit
    this.#translator = translator
  }

  async ask(request: RequestPermissionRequest, signal: AbortSignal, background?: true) {
    const options = optionsOf(request)
    if (options.length === 0) return CANCELLED
    const asked = this.#translator.calls.asked(request.toolCall)
    const id = this.#translator.newId()
    return new Promise<RequestPermissionResponse>((resolve) => {
      this.#open.set(id, { asked, options, resolve })
      signal.addEventListener('abort', () => this.#withdraw(id))
      this.#emit({ type: 'approval_request', id, ...cardFor(asked), callId: asked.callId, options, background })
    })
  }

  /** ACP has no place for the reason of a denial, so it is returned as words for the agent. */
  answer({ approvalId, optionId, message }: Answer): string | undefined {
    const open = this.#open.get(approvalId)
    const option = open?.options.find(({ id }) => id === optionId)
    if (!open || !option) return undefined
    this.#open.delete(approvalId)
    open.resolve({ outcome: { outcome: 'selected', optionId } })
    if (option.effect !== 'deny') return undefined
    const { known, name, deny } = open.asked
    deny(message ? `The user denied this: ${message}` : 'The user denied this.')
    return message && `I denied ${JSON.stringify(known.title ?? name)}: ${message}`
  }

  refuseAll() {
    for (const id of this.#open.keys()) this.#withdraw(id)
  }

  #withdraw(id: string) {
    this.#open.get(id)?.resolve(CANCELLED)
    if (this.#open.delete(id)) this.#emit({ type: 'approval_withdrawn', id })
  }
}
