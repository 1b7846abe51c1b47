import { randomUUID } from 'node:crypto'
import type { SDKPartialAssistantMessage } from '@anthropic-ai/claude-agent-sdk/core'
import type { AgentHost } from '../adapter.ts'
import type { Translated } from './translate.ts'

interface Draft {
  id: string
  kind: 'assistant_text' | 'thinking'
}

/** Follows the main conversation's stream, so that each draft is replaced or dropped, and each block can be retracted. */
export class Drafts {
  readonly #emit: AgentHost['emit']
  /** The unfinished blocks of the model's current reply, by index. */
  readonly #blocks = new Map<number, Draft>()
  /** The ids that this turn's messages were logged under, by uuid. */
  readonly #logged = new Map<string, string[]>()

  constructor(emit: AgentHost['emit']) {
    this.#emit = emit
  }

  stream({ event }: SDKPartialAssistantMessage) {
    if (event.type === 'message_start' || event.type === 'message_stop') {
      for (const { id } of this.#blocks.values()) this.#emit({ type: 'draft_dropped', id })
      this.#blocks.clear()
    } else if (event.type === 'content_block_delta') {
      if (event.delta.type === 'text_delta') this.#append(event.index, 'assistant_text', event.delta.text)
      if (event.delta.type === 'thinking_delta') this.#append(event.index, 'thinking', event.delta.thinking)
    }
  }

  /** Emits a message's events. A finished block takes the id of its draft. */
  finish(uuid: string, events: Translated[]) {
    const ids = []
    for (const event of events) {
      const draft = [...this.#blocks].findLast(([, { kind }]) => kind === event.type)
      if (draft && 'id' in event && !event.parent) {
        this.#blocks.delete(draft[0])
        event.id = draft[1].id
      }
      if ('id' in event) ids.push(event.id)
      this.#emit(event)
    }
    if (ids.length > 0) this.#logged.set(uuid, ids)
  }

  retract(uuids: string[] = []) {
    const ids = new Set(uuids.flatMap((uuid) => this.#logged.get(uuid) ?? []))
    for (const uuid of uuids) this.#logged.delete(uuid)
    if (ids.size > 0) this.#emit({ type: 'retracted', ids: [...ids] })
  }

  /** Lets go of the drafts without dropping them: the server logs what is left of them as partial. */
  endTurn() {
    this.#blocks.clear()
    this.#logged.clear()
  }

  #append(index: number, kind: Draft['kind'], text: string) {
    if (!text) return
    const draft = this.#blocks.get(index) ?? { id: randomUUID(), kind }
    this.#blocks.set(index, draft)
    this.#emit({ type: 'text_delta', id: draft.id, kind, text })
  }
}
