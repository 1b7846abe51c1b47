import type { ContentChunk, SessionUpdate } from '@agentclientprotocol/sdk'
import type { PastEvent } from '../../../schemas/external-sessions.ts'
import type { Without } from '../../../schemas/shapes.ts'
import { filesOf, textOf } from './content.ts'
import { Translator } from './translate.ts'

/** Turns the updates that `session/load` replays into past events. The same replay gives the same ids and keys. */
export class History {
  readonly #translator: Translator
  readonly #add: (event: Without<PastEvent, 'key'>) => void
  #message?: { messageId: ContentChunk['messageId']; text: string; files: ReturnType<typeof filesOf> }

  constructor(cwd: string, add: (event: PastEvent) => void) {
    let count = 0
    this.#add = (event) => add({ ...event, key: `acp:${++count}` })
    this.#translator = new Translator({ cwd, prefix: 'past', past: true }, (event) => {
      if (event.type !== 'text_delta') this.#add(event)
    })
  }

  read(update: SessionUpdate) {
    if (update.sessionUpdate === 'user_message_chunk') return this.#addToMessage(update)
    this.#endMessage()
    this.#translator.read(update)
  }

  end() {
    this.#endMessage()
    this.#translator.endTurn()
  }

  #addToMessage({ content, messageId }: ContentChunk) {
    // Without ids, each text is a message of its own: two follow each other when a turn has failed.
    const isNew = messageId ? messageId !== this.#message?.messageId : content.type === 'text' && this.#message?.text
    if (isNew || !this.#message) this.end()
    // Agents mark what they added to the user's words as meant for the model alone.
    if (content.annotations?.audience?.includes('user') === false) return
    const message = (this.#message ??= { messageId, text: '', files: [] })
    const text = content.type === 'resource' ? content.resource.uri : textOf(content)
    message.text += message.text && text && content.type !== 'text' ? `\n${text}` : text
    message.files.push(...filesOf(content))
  }

  #endMessage() {
    if (!this.#message) return
    const { text, files } = this.#message
    this.#message = undefined
    this.#add({ type: 'user_message', id: this.#translator.newId(), text, files: files.length > 0 ? files : undefined })
  }
}
