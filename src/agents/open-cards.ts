import { randomUUID } from 'node:crypto'
import type { AgentEvent } from '../../schemas/agent.ts'
import type { ApprovalOption } from '../../schemas/events.ts'
import type { AgentHost, Answer } from './adapter.ts'

type Request = Extract<AgentEvent, { type: 'approval_request' }>

/** A button, and what it tells the agent. */
export type Choice<Result> = ApprovalOption & { result(answer: Answer): Result }

export type Card<Result> = Omit<Request, 'type' | 'id' | 'options'> & { choices: Choice<Result>[] }

/** The requests of one agent that wait for an answer. Each ends once: answered, or withdrawn. */
export class OpenCards {
  readonly #open = new Map<string, { background?: boolean; answer(answer: Answer): void; withdraw(): void }>()
  readonly #emit: AgentHost['emit']

  constructor(emit: AgentHost['emit']) {
    this.#emit = emit
  }

  /** Resolves with the chosen button's result, or with `cancelled` if the agent or a Stop withdraws the request. */
  async show<Result>({ choices, ...card }: Card<Result>, signal: AbortSignal, cancelled: Result) {
    if (signal.aborted) return cancelled
    const id = randomUUID()
    return new Promise<Result>((resolve) => {
      const withdraw = () => {
        resolve(cancelled)
        if (this.#open.delete(id)) this.#emit({ type: 'approval_withdrawn', id })
      }
      const answer = (answer: Answer) => {
        const choice = choices.find(({ id }) => id === answer.optionId)
        if (choice && this.#open.delete(id)) resolve(choice.result(answer))
      }
      this.#open.set(id, { background: card.background, answer, withdraw })
      signal.addEventListener('abort', withdraw)
      const options = choices.map(({ id, label, effect }) => ({ id, label, effect }))
      this.#emit({ type: 'approval_request', id, ...card, options })
    })
  }

  answer(answer: Answer) {
    this.#open.get(answer.approvalId)?.answer(answer)
  }

  withdrawAll({ spareBackground = false } = {}) {
    for (const card of this.#open.values()) if (!(spareBackground && card.background)) card.withdraw()
  }
}
