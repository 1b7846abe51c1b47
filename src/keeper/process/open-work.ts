import type { AgentEvent } from '../../../schemas/agent.ts'

/** What an agent has in hand, folded from its events. */
export class OpenWork {
  #turn = false
  #background = 0
  readonly #unread = new Set<string>()
  /** For each open approval, whether it outlasts the turn. */
  readonly #approvals = new Map<string, boolean>()

  /** A turn runs or an approval is open. */
  get active() {
    return this.#turn || this.#approvals.size > 0
  }

  /** Ending the agent would cut nothing short. */
  get idle() {
    return !this.active && this.#background === 0 && this.#unread.size === 0
  }

  prompted(messageId: string) {
    this.#unread.add(messageId)
  }

  answered(approvalId: string) {
    this.#approvals.delete(approvalId)
  }

  interrupted() {
    this.#approvals.clear()
  }

  apply(event: AgentEvent) {
    switch (event.type) {
      case 'taken':
        this.#unread.delete(event.messageId)
        this.#turn = true
        break
      case 'returned':
        this.#unread.delete(event.messageId)
        break
      case 'turn_start':
        this.#turn = true
        break
      case 'turn_end':
        this.#turn = false
        for (const [id, background] of this.#approvals) if (!background) this.#approvals.delete(id)
        break
      case 'approval_request':
        this.#approvals.set(event.id, event.background ?? false)
        break
      case 'approval_withdrawn':
        this.#approvals.delete(event.id)
        break
      case 'background':
        this.#background = event.count
    }
  }
}
