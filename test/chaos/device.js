import { Client, memoryStore } from '#src/client/index.js'
import { ENDLESS } from './agent.js'
import { ofType } from './evidence.js'
import { signed } from './model.js'
import { digest } from './wire.js'

/** The ids of the messages that are shown as queued, or as waiting for their machine. */
const waitingIn = ({ queue, session }) =>
  [...queue.map(({ event }) => event), ...ofType(session?.waiting ?? [], 'send')].map(({ id }) => id)

/** A device with the client library, which has every session open. */
export class Device {
  /** The ids of the messages that its user has written, by session. */
  written = {}
  /** By the id of each Stop, the messages that its user saw waiting. */
  stops = {}
  /** The ids of the messages that its user has cancelled. */
  cancelled = []
  #stoppedTurns = new Set()
  #realAgents
  #options
  #count = 0

  constructor(name, { url, token, wire, proxy, timing }, sessions) {
    Object.assign(this, { name, proxy })
    this.#options = { url, token, timing, WebSocket: wire.WebSocket, fetch: wire.fetch, store: memoryStore() }
    this.#realAgents = sessions.filter(({ agent }) => agent === 'claude').map(({ id }) => id)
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
    chat.send(this.#realAgents.includes(chat.id) ? signed(text.slice(0, 100), id) : text, { id, delivery })
    return id
  }

  stop(chat) {
    const waiting = [...waitingIn(chat.view), ...chat.view.outbox.map(({ id }) => id)]
    chat.interrupt()
    this.stops[this.client.view.outbox.findLast(({ command }) => command.type === 'interrupt').id] = waiting
  }

  cancel(chat, id) {
    this.cancelled.push(id)
    chat.cancel(id)
  }

  /** Only its writer stops an endless turn, and only once, so that no second Stop hides one that failed. */
  #stopEndless(chat) {
    const { running, events } = chat.view
    const message = running && events.findLast(({ type, steer }) => type === 'user_message' && !steer)
    if (!message || !message.text.startsWith(ENDLESS) || !message.id.startsWith(this.name)) return
    if (this.#stoppedTurns.has(message.id)) return
    this.#stoppedTurns.add(message.id)
    this.stop(chat)
  }

  /** Does what a session waits for, and no more. */
  attend(chat, random) {
    const { approvals, session, live } = chat.view
    const card = approvals.find(({ answerable, answering }) => answerable && !answering)
    const pending = this.client.view.outbox.some(({ sessionId, state }) => sessionId === chat.id && state !== 'refused')
    this.#stopEndless(chat)
    const choices = card?.event.options.filter(({ effect }) => effect !== 'allow_always')
    if (card) chat.answer(card.event.id, random.pick(choices).id)
    else if (live && session.queueHeld && !pending) chat.resumeQueue()
  }

  /** One move of a restless user. */
  act(random) {
    const chat = random.pick(this.chats)
    const { running, outbox } = chat.view
    const queue = waitingIn(chat.view)
    const move = random.below(40)
    if (move === 0 && running) this.stop(chat)
    else if (move < 4 && queue.length > 0) this.cancel(chat, random.pick(queue))
    else if (move === 4) chat.loadOlder().catch(() => {})
    else if (move < (running ? 12 : 30) && queue.length + outbox.length < 2) {
      if (random.oneIn(12)) this.send(chat, ENDLESS)
      else this.send(chat, 'Go on. '.repeat(random.oneIn(10) ? 3000 : 1), random.pick(['queue', 'steer']))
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
      outcomes: view.items.filter(({ kind }) => kind === 'approval').map(({ pos, state }) => ({ pos, state })),
      drafts: view.drafts.length,
      unsent: view.queue.length + view.outbox.length + (view.session?.waiting?.length ?? 0),
    }
  }
}
