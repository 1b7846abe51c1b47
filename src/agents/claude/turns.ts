import { randomUUID } from 'node:crypto'
import type { EventOf } from '../../../schemas/events.ts'
import type { AgentHost } from '../adapter.ts'

/** What became of a prompt. The SDK sends this but does not declare it. */
export interface CommandLifecycle {
  type: 'command_lifecycle'
  command_uuid: string
  state: string
  /** Set if the prompt comes from a schedule. */
  wakeup_source?: string
}

/** Sees that every prompt is taken or returned, and that every turn ends once. */
export class Turns {
  readonly #emit: AgentHost['emit']
  /** Message ids by the uuid under which they were handed over. */
  readonly #unread = new Map<string, string>()
  /** `expected`: the server began a turn with a prompt that Claude Code has not started on. */
  #state: 'idle' | 'expected' | 'running' = 'idle'
  #reports = false

  constructor(emit: AgentHost['emit']) {
    this.#emit = emit
  }

  get idle() {
    return this.#state === 'idle'
  }

  get hasUnread() {
    return this.#unread.size > 0
  }

  /** A prompt is unread and no `command_lifecycle` has come. If a turn begins so, this Claude Code is too old for them. */
  get unreported() {
    return !this.#reports && this.hasUnread
  }

  /** The uuid is new each time, because Claude Code ignores one that it has seen, after a resume too. */
  handOver(messageId: string) {
    const uuid = randomUUID()
    this.#unread.set(uuid, messageId)
    if (this.#state === 'idle') this.#state = 'expected'
    return uuid
  }

  uuidOf(messageId: string) {
    return [...this.#unread].find(([, id]) => id === messageId)?.[0]
  }

  follow({ command_uuid, state }: CommandLifecycle) {
    this.#reports = true
    this.#settle(command_uuid, state)
  }

  #settle(uuid: string, state: string) {
    const messageId = this.#unread.get(uuid)
    if (messageId === undefined || state === 'queued') return
    this.#unread.delete(uuid)
    if (state === 'started' || state === 'completed') {
      if (state === 'started') this.#state = 'running'
      this.#emit({ type: 'taken', messageId, key: uuid })
    } else {
      this.#emit({ type: 'returned', messageId })
    }
    if (this.#state === 'expected' && this.#unread.size === 0)
      this.#close(state === 'completed' ? 'done' : 'interrupted')
  }

  begin() {
    if (this.unreported) this.#settle([...this.#unread.keys()][0]!, 'started')
    if (this.#state !== 'running') this.#emit({ type: 'turn_start' })
    this.#state = 'running'
  }

  end(reason: EventOf<'turn_end'>['reason']) {
    if (this.#state === 'running') this.#close(reason)
  }

  returnAll() {
    for (const messageId of this.#unread.values()) this.#emit({ type: 'returned', messageId })
    this.#unread.clear()
  }

  #close(reason: EventOf<'turn_end'>['reason']) {
    this.#state = 'idle'
    this.#emit({ type: 'turn_end', reason })
  }
}
