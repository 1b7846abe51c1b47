import { notice } from '../../../lib/notices.ts'
import { messageOf } from '../../../lib/text.ts'
import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'

interface InboxOwner {
  /** Records on disk that the agent may have this prompt, or throws. */
  journal(id: string): void
  handed(id: string): void
  emit(event: AgentEvent): void
}

/** Commands on their way to the agent: in order, each id once, and no prompt before it is in the journal. */
export class Inbox {
  readonly #owner: InboxOwner
  readonly #seen = new Set<string>()
  readonly #waiting = new Map<string, AgentCommand>()
  #deliver?: (command: AgentCommand) => void
  #warned = false

  constructor(owner: InboxOwner) {
    this.#owner = owner
  }

  get empty() {
    return this.#waiting.size === 0
  }

  open(deliver: (command: AgentCommand) => void) {
    this.#deliver = deliver
    this.pump()
  }

  /** Whatever still waits was never listed as handed, so the server sends it to the next agent. */
  close() {
    this.#deliver = undefined
    this.#waiting.clear()
  }

  add(id: string, command: AgentCommand) {
    if (this.#seen.has(id)) return
    this.#seen.add(id)
    if (command.type === 'interrupt' || command.type === 'withdraw') {
      // Neither may wait for an agent that is slow to start, or for room on the disk.
      const returned = this.#returnPrompts(command.type === 'withdraw' ? command.messageId : undefined)
      if (!this.#deliver || (returned && command.type === 'withdraw')) return this.#owner.handed(id)
    }
    this.#waiting.set(id, command)
    this.pump()
  }

  /** Hands over what can be. A prompt that cannot be journaled holds back later prompts, but not answers. */
  pump() {
    let stuck = false
    for (const [id, command] of this.#waiting) {
      if (!this.#deliver) return
      if (command.type === 'prompt' && (stuck ||= !this.#journal(id))) continue
      this.#waiting.delete(id)
      this.#owner.handed(id)
      this.#deliver(command)
    }
  }

  #journal(id: string) {
    try {
      this.#owner.journal(id)
      this.#warned = false
      return true
    } catch (error) {
      if (!this.#warned) this.#owner.emit(notice('prompt_delayed', { detail: messageOf(error) }))
      this.#warned = true
      return false
    }
  }

  #returnPrompts(messageId?: string) {
    let returned = false
    for (const [id, command] of this.#waiting) {
      if (command.type !== 'prompt' || (messageId !== undefined && command.messageId !== messageId)) continue
      this.#waiting.delete(id)
      this.#owner.handed(id)
      this.#owner.emit({ type: 'returned', messageId: command.messageId })
      returned = true
    }
    return returned
  }
}
