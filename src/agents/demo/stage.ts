import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentEvent } from '../../../schemas/agent.ts'
import type { AgentHost, Answer, Prompt } from '../adapter.ts'

type Card = Omit<Extract<AgentEvent, { type: 'approval_request' }>, 'type' | 'id'>

interface SayOptions {
  kind?: 'assistant_text' | 'thinking'
  parent?: string
  msPerWord?: number
}

/** What outlasts a turn. */
export interface Memory {
  mode: string
  testsAllowed: boolean
}

/** One turn, as the moves that a script can make. Once it is stopped, each move that waits throws. */
export class Stage {
  readonly memory: Memory
  readonly emit: AgentHost['emit']
  readonly #host: AgentHost
  readonly #stop = new AbortController()
  #steers: Prompt[] = []
  #card?: { id: string; resolve(answer: Answer): void; reject(reason: unknown): void }

  constructor(host: AgentHost, memory: Memory) {
    this.#host = host
    this.memory = memory
    this.emit = (event) => host.emit(event)
  }

  get hasSteers() {
    return this.#steers.length > 0
  }

  get stopped() {
    return this.#stop.signal.aborted
  }

  steer(prompt: Prompt) {
    this.#steers.push(prompt)
  }

  withdraw(messageId: string) {
    if (!this.#steers.some((steer) => steer.messageId === messageId)) return
    this.#steers = this.#steers.filter((steer) => steer.messageId !== messageId)
    this.emit({ type: 'returned', messageId })
  }

  answer(answer: Answer) {
    if (answer.approvalId !== this.#card?.id) return
    this.#card.resolve(answer)
    this.#card = undefined
  }

  stop() {
    this.#stop.abort()
    this.#card?.reject(this.#stop.signal.reason)
    for (const { messageId } of this.#steers.splice(0)) this.emit({ type: 'returned', messageId })
  }

  async say(text: string, { kind = 'assistant_text', parent, msPerWord }: SayOptions = {}) {
    const block = { id: randomUUID(), ...(parent && { parent }) }
    for (const words of text.match(msPerWord ? /\s*\S+\s*/g : /\s*(?:\S+\s*){1,4}/g) ?? []) {
      await this.#host.room()
      await sleep(msPerWord ?? 5, undefined, { signal: this.#stop.signal })
      this.emit({ type: 'text_delta', ...block, kind, text: words })
    }
    this.emit({ type: kind, ...block, text })
  }

  call(name: string, input: unknown, parent?: string) {
    const call = { id: randomUUID(), name, ...(parent && { parent }) }
    this.emit({ type: 'tool_call', ...call, input })
    return {
      id: call.id,
      ask: (kind: Card['kind'], options: Card['options']) => this.#ask({ kind, name, input, callId: call.id, options }),
      finish: (output: string) => this.emit({ type: 'tool_result', ...call, output }),
      fail: (output: string) => this.emit({ type: 'tool_result', ...call, output, isError: true }),
    }
  }

  async takeSteers() {
    for (let steer; (steer = this.#steers.shift());) {
      this.emit({ type: 'taken', messageId: steer.messageId })
      await this.say(`Your message reached me mid-turn: ${steer.text}`)
    }
  }

  #ask(card: Card) {
    this.#stop.signal.throwIfAborted()
    return new Promise<Answer>((resolve, reject) => {
      this.#card = { id: randomUUID(), resolve, reject }
      this.emit({ type: 'approval_request', id: this.#card.id, ...card })
    })
  }
}
