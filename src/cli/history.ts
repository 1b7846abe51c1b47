// Fetches the events that a view omits or shortens, before printing: printed rows cannot be changed later.
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { MAX_PAGE_BYTES } from '../../schemas/limits.ts'
import type { Conversation, LoggedEvent, View } from '../client/index.ts'
import { ignore } from '../client/platform.ts'
import type { FoundSession } from './machines/machine.ts'

const AT_ONCE = 8
const RETRY_MS = 2000

const pause = () => sleep(RETRY_MS, undefined, { ref: false })

export const inParallel = <Each>(all: Each[], work: (each: Each) => Promise<unknown>) => pLimit(AT_ONCE).map(all, work)

/** Whether an event after `pos` is left out. */
export const lacksEventsAfter = ({ events, head, truncated }: View, pos: number) =>
  truncated && head > pos && events.at(pos - head)?.pos !== pos + 1

export async function loadBackTo(chat: Conversation, pos: number) {
  while (lacksEventsAfter(chat.view, pos)) await chat.loadOlder(pos === 0 ? Infinity : MAX_PAGE_BYTES)
}

/** Resolves once the server has replayed, or is found to be away. Rejects if the session cannot be had. */
export async function opened(chat: Conversation) {
  const { connection } = await chat.until(
    (view) => (view.live || (view.connection !== 'connecting' && view.connection !== 'open')) && view,
  )
  if (connection !== 'offline') await chat.ready()
}

/** Fetches what a follower needs before it can print the view. */
export class Fetcher {
  #chat: Conversation
  #onDone: () => void
  #busy = false
  /** What could not be fetched just now. A finished item is printed short; an open request is tried again. */
  #failed = new Set<number>()

  constructor(chat: Conversation, onDone: () => void) {
    this.#chat = chat
    this.#onDone = onDone
  }

  /** True if the view has every event after `through`, and the `shortened` ones whole. If not, `onDone` follows. */
  has(through: number, shortened: () => LoggedEvent[]): boolean {
    const { view } = this.#chat
    if (this.#busy) return false
    if (!view.live) return through === 0 || !lacksEventsAfter(view, through)
    if (through > 0 && lacksEventsAfter(view, through)) return this.#fetch(loadBackTo(this.#chat, through).catch(pause))
    const wanted = shortened().filter(({ pos }) => !this.#failed.has(pos))
    return wanted.length === 0 || this.#fetch(inParallel(wanted, (event) => this.#load(event)))
  }

  #load(event: LoggedEvent) {
    return this.#chat.loadWhole(event).catch(() => {
      this.#failed.add(event.pos)
      setTimeout(() => this.#failed.delete(event.pos) && this.#onDone(), RETRY_MS).unref()
    })
  }

  #fetch(work: Promise<unknown>) {
    this.#busy = true
    void work.catch(ignore).then(() => {
      this.#busy = false
      this.#onDone()
    })
    return false
  }
}

/** For a verb that is of no use without the server. */
export const openLive = ({ machine, session, stale }: FoundSession) =>
  machine.use(async (client) => {
    if (stale) throw machine.problem
    const chat = client.open(session.id)
    await opened(chat)
    if (!chat.view.live) throw chat.view.problem
    return chat
  })
