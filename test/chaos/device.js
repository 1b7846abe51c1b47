import { Client, memoryStore } from '#src/client/index.js'
import { digest } from './wire.js'

/** A device with the client library, which has every session open. */
export class Device {
  /** The ids of the messages that its user has written, by session. */
  written = {}
  #options
  #count = 0

  constructor(name, { url, token, wire, proxy, timing }, sessions) {
    Object.assign(this, { name, proxy })
    this.#options = { url, token, timing, WebSocket: wire.WebSocket, fetch: wire.fetch, store: memoryStore() }
    for (const { id } of sessions) this.written[id] = []
    this.open()
  }

  open() {
    this.client = new Client(this.#options)
    this.chats = Object.keys(this.written).map((id) => this.client.open(id))
  }

  send(chat, text, delivery) {
    const id = `${this.name}-${++this.#count}`
    this.written[chat.id].push(id)
    chat.send(text, { id, delivery })
  }

  /** Does what a session waits for, and no more. */
  attend(chat, random) {
    const { approvals, session, live } = chat.view
    const card = approvals.find(({ answerable, answering }) => answerable && !answering)
    const pending = this.client.view.outbox.some(({ sessionId }) => sessionId === chat.id)
    if (card) chat.answer(card.event.id, random.pick(['yes', 'no']))
    else if (live && session.queueHeld && !pending) chat.resumeQueue()
  }

  /** One move of a restless user. */
  act(random) {
    const chat = random.pick(this.chats)
    const { running, queue, outbox } = chat.view
    const move = random.below(40)
    if (move === 0 && running) chat.interrupt()
    else if (move < 4 && queue.length > 0) chat.cancel(random.pick(queue).event.id)
    else if (move === 4) chat.loadOlder().catch(() => {})
    else if (move < (running ? 12 : 30) && queue.length + outbox.length < 2) {
      this.send(chat, 'Go on. '.repeat(random.oneIn(10) ? 3000 : 1), random.pick(['queue', 'steer']))
    } else this.attend(chat, random)
  }

  /** What its user sees of a session. */
  screen(session) {
    const { view } = this.chats.find(({ id }) => id === session)
    return {
      device: this.name,
      events: view.events.map((event) => ({ pos: event.pos, digest: digest(event) })),
      running: view.running,
      cards: view.approvals.length,
      drafts: view.drafts.length,
      unsent: view.queue.length + view.outbox.length,
    }
  }
}
