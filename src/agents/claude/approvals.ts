import { randomUUID } from 'node:crypto'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { CanUseTool, PermissionResult } from '@anthropic-ai/claude-agent-sdk/core'
import type { AgentHost, Answer } from '../adapter.ts'
import { cardFor, type Card } from './cards.ts'
import type { Translator } from './translate.ts'

const STOPPED: PermissionResult = { behavior: 'deny', message: 'The user stopped this.', interrupt: true }

/** The permission requests that wait for an answer. */
export class Approvals {
  readonly #open = new Map<string, { card: Card; resolve(result: PermissionResult): void }>()
  readonly #emit: AgentHost['emit']
  readonly #translator: Translator
  readonly #trusted: boolean

  constructor(emit: AgentHost['emit'], translator: Translator, trusted: boolean) {
    this.#emit = emit
    this.#translator = translator
    this.#trusted = trusted
  }

  readonly ask: CanUseTool = async (name, input, request) => {
    // The SDK calls this ahead of the messages that it has queued, the tool call among them.
    await nextTick()
    if (request.signal.aborted) return STOPPED
    const id = randomUUID()
    const card = cardFor(name, input, request, this.#trusted)
    return new Promise((resolve) => {
      this.#open.set(id, { card, resolve })
      request.signal.addEventListener('abort', () => this.#withdraw(id))
      this.#emit({
        type: 'approval_request',
        id,
        kind: card.kind,
        name,
        input: card.input,
        callId: request.toolUseID,
        options: card.choices.map(({ id, label, effect }) => ({ id, label, effect })),
        parent: this.#translator.calls.get(request.toolUseID)?.parent,
        // Any subagent can outlive the turn. One that does not aborts its request.
        background: request.agentID ? true : undefined,
      })
    })
  }

  answer(answer: Answer) {
    const open = this.#open.get(answer.approvalId)
    const choice = open?.card.choices.find(({ id }) => id === answer.optionId)
    if (!open || !choice) return
    this.#open.delete(answer.approvalId)
    open.resolve(choice.result(answer))
  }

  refuseAll() {
    for (const id of this.#open.keys()) this.#withdraw(id)
  }

  #withdraw(id: string) {
    this.#open.get(id)?.resolve(STOPPED)
    if (this.#open.delete(id)) this.#emit({ type: 'approval_withdrawn', id })
  }
}
