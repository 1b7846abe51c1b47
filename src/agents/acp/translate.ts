import type { ContentChunk, SessionUpdate } from '@agentclientprotocol/sdk'
import { notice } from '../../../lib/notices.ts'
import type { AgentEvent } from '../../../schemas/agent.ts'
import type { Notice } from '../adapter.ts'
import { Calls, type CallEvent } from './calls.ts'
import { filesOf, textOf } from './content.ts'
import { todoList } from './tools.ts'

type Kind = 'assistant_text' | 'thinking'
export type Translated = CallEvent | Notice | Extract<AgentEvent, { type: Kind | 'text_delta' }>

interface Source {
  cwd: string
  /** Starts every id. An agent's own ids are not used, because they can repeat. */
  prefix: string
  /** It is history, in which a call is already finished when it is announced. */
  past?: boolean
}

/** Turns an agent's updates into the events of a transcript, live or replayed. */
export class Translator {
  readonly calls: Calls
  readonly newId: () => string
  readonly #emit: (event: Translated) => void
  readonly #past: boolean
  /** ACP does not mark the end of a block: it ends when anything else begins. */
  #block?: { id: string; kind: Kind; messageId: ContentChunk['messageId']; text: string; shown?: boolean }

  constructor({ cwd, prefix, past = false }: Source, emit: (event: Translated) => void) {
    let count = 0
    this.newId = () => `${prefix}-${++count}`
    this.#emit = emit
    this.#past = past
    this.calls = new Calls(cwd, this.newId, (event) => {
      // A call that finishes while the agent writes does not split the sentence.
      if (event.type === 'tool_call') this.endBlock()
      emit(event)
    })
  }

  /** An update that is not known here adds nothing. */
  read(update: SessionUpdate) {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.#write('assistant_text', update)
      case 'agent_thought_chunk':
        return this.#write('thinking', update)
      case 'tool_call':
        this.endBlock()
        return this.calls.begin(update, this.#past)
      case 'tool_call_update':
        return this.calls.update(update)
      case 'plan':
        return update.entries.length > 0 ? this.calls.show(todoList(update.entries)) : undefined
      case 'notice': {
        const { severity, title, description } = update
        const level = severity === 'error' || severity === 'warning' ? severity : 'info'
        return this.tell(notice('agent_notice', { title, detail: description ?? undefined }, level))
      }
      case 'compaction_update':
        if (update.status === 'completed') this.tell(notice('compacted', {}))
        if (update.status !== 'failed') return
        return this.tell(notice('compaction_failed', { detail: update.error ?? undefined }))
    }
  }

  tell(event: Notice) {
    this.endBlock()
    this.#emit(event)
  }

  endBlock(partial?: true) {
    if (!this.#block) return
    const { id, kind, text, shown } = this.#block
    this.#block = undefined
    if (shown) this.#emit({ type: kind, id, text, partial })
  }

  endTurn(partial?: true) {
    this.endBlock(partial)
    this.calls.endTurn()
  }

  #write(kind: Kind, { content, messageId }: ContentChunk) {
    const files = filesOf(content)
    if (files.length > 0) return this.calls.show({ name: 'Attachment', input: {} }, files)
    const text = textOf(content)
    if (!text) return
    if (this.#block?.kind !== kind || (messageId && messageId !== this.#block.messageId)) {
      this.endBlock()
      this.calls.logIncomplete()
    }
    const block = (this.#block ??= { id: this.newId(), kind, messageId, text: '' })
    block.text += text
    // Blank space between two calls is no reply, so a draft begins with its first word.
    const fresh = block.shown ? text : block.text
    block.shown ||= /\S/.test(text)
    if (block.shown) this.#emit({ type: 'text_delta', id: block.id, kind, text: fresh })
  }
}
