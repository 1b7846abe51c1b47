import { refusalOf, wordsOf } from '../../../lib/display/commands.ts'
import type { Controls, Conversation } from '../../client/index.ts'
import { ignore } from '../../client/platform.ts'
import { Card } from './card.ts'
import { Editor } from './editor.ts'
import { Mentions } from './mentions.ts'
import { completion, slashCommand, type SlashContext } from './slash.ts'
import type { KeyPress } from './terminal.ts'

/** What the user types, and what it does: a message, a command, or the reply to a request. */
export class Composer {
  readonly message = new Editor()
  readonly mentions: Mentions
  card: Card | undefined
  agentCommands: Controls['commands'] = []
  /** Why the last thing that was tried did not work. It shows until the next key. */
  failure = ''
  #context: SlashContext
  #chat: Conversation
  #onChange: () => void
  #onCard = false
  /** How many messages back the box shows. */
  #recalled = 0

  constructor(context: Omit<SlashContext, 'restore'>, onChange: () => void) {
    const restore = (text: string) => (this.message.text = [text, this.message.text].filter(Boolean).join('\n'))
    this.#context = { ...context, restore }
    this.#chat = context.chat
    this.#onChange = onChange
    this.mentions = new Mentions(this.message, (q) => context.client.files(context.chat.id, { q }), onChange)
  }

  /** The card, if that is where keys go. */
  get answering() {
    return this.#onCard ? this.card : undefined
  }

  get editor() {
    return this.answering?.editor ?? this.message
  }

  /** Follows the first open request. A message that is being typed keeps the keys, so that it cannot become a reply. */
  sync() {
    this.#showRefusals()
    const item = this.#chat.view.approvals.find(({ answering }) => !answering)
    if (item && item.key === this.card?.item.key) return void (this.card.item = item)
    // Words that were meant for a request that has been settled elsewhere are not lost.
    if (/[^\d\s,]/.test(this.card?.editor.text ?? '')) this.#context.restore(this.card!.editor.text)
    this.card = item && new Card(item)
    this.#onCard = !this.message.text
  }

  /** Shows and discards refused commands, also from before this chat began. An answer's text goes to the message box. */
  #showRefusals() {
    const { refused } = this.#chat.view
    if (refused.length > 0) this.failure = refused.map(refusalOf).join(' ')
    for (const entry of refused) {
      const words = wordsOf(entry.command)
      if (words) this.#context.restore(words)
      void this.#context.client.discard(entry.id)
    }
  }

  handle(press: KeyPress) {
    const { editor, answering } = this
    const { running, stopping, connection } = this.#chat.view
    const canStop = running && !stopping && connection !== 'offline'
    const { name } = press
    this.failure = ''
    if (!answering && this.mentions.handle(press)) return
    if (name === 'ctrl-c' && editor.text) editor.text = ''
    else if ((name === 'ctrl-c' || name === 'escape') && canStop) this.#try(() => this.#chat.interrupt())
    else if ((name === 'ctrl-c' || name === 'ctrl-d') && !editor.text) this.#context.detach()
    else if (editor.handle(press)) this.#learnCommands(press)
    else if (name === 'return') this.#submit('queue')
    else if (name === 'ctrl-s' && !answering) this.#submit('steer')
    else if (name === 'tab') this.#tab()
    else if (name === 'up' || name === 'down') {
      if (answering) answering.step(name === 'up' ? -1 : 1)
      else this.#recall(name === 'up' ? 1 : -1)
    }
    this.mentions.update()
    if (press.text && !answering && this.message.text && !this.message.text.startsWith('/')) this.#chat.warmUp()
  }

  /** Asked for at each slash, since an agent tells of its commands only once it runs. */
  #learnCommands({ text }: KeyPress) {
    if (text !== '/' || this.editor.text !== '/') return
    const controls = this.#context.client.controls(this.#chat.id)
    controls.then(({ commands }) => (this.agentCommands = commands)).then(this.#onChange, ignore)
  }

  #tab() {
    const completed = completion(this.editor.text, this.answering ? [] : this.agentCommands)
    if (completed) this.editor.text = completed
    else this.#onCard = !this.#onCard
  }

  #submit(delivery: 'queue' | 'steer') {
    const { editor, answering } = this
    const { text } = editor
    const command = slashCommand(text)
    if (answering && !command) return this.#try(() => this.#answer(answering))
    if (!text.trim()) return
    editor.text = ''
    this.#recalled = 0
    this.#onCard = true
    if (command) this.#try(() => command(this.#context))
    // Its refusal shows beside it, in the outbox.
    else void this.#chat.send(text, { delivery })
  }

  async #answer(card: Card) {
    if (!card.item.answerable) throw new Error('It can be answered once the server is back.')
    const decision = card.submit()
    if (!decision) return
    card.editor.text = ''
    const { optionId, ...extra } = decision
    await this.#chat.answer(card.item.event.id, optionId, extra)
  }

  /** Steps through earlier messages, unless that would replace something that was typed. */
  #recall(by: number) {
    const sent = this.#chat.view.items.flatMap((item) =>
      item.kind === 'user_message' && !item.event.full ? item.event.text : [],
    )
    const textAt = (back: number) => (back === 0 ? '' : sent.at(-back))
    if (!this.message.text) this.#recalled = 0
    const back = Math.max(0, Math.min(sent.length, this.#recalled + by))
    if (this.message.text !== textAt(this.#recalled)) return
    this.#recalled = back
    this.message.text = textAt(back) ?? ''
  }

  #try(work: () => Promise<unknown>) {
    void work()
      .catch((error: Error) => (this.failure = error.message))
      .finally(this.#onChange)
  }
}
