import type { LoggedEvent } from '../../schemas/events.ts'
import { ignore } from './platform.ts'
import type { LocalInput, State } from './reducer.ts'
import type { ScopedStore } from './store.ts'

export interface CacheLimits {
  /** How many conversations are kept. The one that was saved longest ago goes first. */
  sessions: number
  /** How many characters of JSON are kept of each, besides its pins. */
  size: number
}

/** The newest events that fit, and the pins before them, as a replay with `tail` would give. */
function trim({ events, oldest, truncated, queue, session }: State, size: number) {
  const run: string[] = []
  let start = events.length
  while (start > 0 && events[start - 1]!.pos >= oldest) {
    const json = JSON.stringify(events[start - 1])
    size -= json.length
    if (size < 0 && run.length > 0) break
    run.push(json)
    start--
  }
  const resolved = new Set(events.flatMap((event) => (event.type === 'approval_resolved' ? event.id : [])))
  const isPinned = (event: LoggedEvent) =>
    event.type === 'session_init' ||
    (event.type === 'approval_request' && !event.stamp && !resolved.has(event.id)) ||
    (event.type === 'message_queued' && queue.some(({ pos }) => pos === event.pos))
  const pins = events.slice(0, start).filter(isPinned)
  const first = events[start]?.pos ?? oldest
  return {
    json: `[${[...pins.map((pin) => JSON.stringify(pin)), ...run.reverse()].join()}]`,
    oldest: first,
    truncated: truncated || (first > oldest && pins.length < first - 1),
    session,
  }
}

/** The device's copy of its conversations. The server has it all, so a failure to read or write it is only a miss. */
export class Cache {
  #shelf: ScopedStore
  #limits: CacheLimits
  #lastSaved = 0

  constructor(shelf: ScopedStore, limits: CacheLimits) {
    this.#shelf = shelf
    this.#limits = limits
  }

  async load(id: string): Promise<LocalInput | undefined> {
    try {
      const copy = await this.#shelf.get<ReturnType<typeof trim>>(`events/${id}`)
      if (!copy) return undefined
      const { json, ...rest } = copy
      return { local: 'restored', events: JSON.parse(json), ...rest }
    } catch {
      return undefined
    }
  }

  async save(id: string, state: State) {
    if (this.#limits.sessions === 0) return
    this.#lastSaved = Math.max(Date.now(), this.#lastSaved + 1)
    await Promise.all([
      this.#shelf.set(`saved/${id}`, this.#lastSaved),
      this.#shelf.set(`events/${id}`, trim(state, this.#limits.size)),
    ]).catch(ignore)
    await this.#evict().catch(ignore)
  }

  async forget(id: string) {
    await Promise.all([this.#shelf.delete(`events/${id}`), this.#shelf.delete(`saved/${id}`)]).catch(ignore)
  }

  async #evict() {
    const ids = (await this.#shelf.keys('saved/')).map((key) => key.slice('saved/'.length))
    if (ids.length <= this.#limits.sessions) return
    const aged = await Promise.all(ids.map(async (id) => ({ id, at: await this.#shelf.get<number>(`saved/${id}`) })))
    aged.sort((a, b) => (b.at ?? 0) - (a.at ?? 0))
    await Promise.all(aged.slice(this.#limits.sessions).map(({ id }) => this.forget(id)))
  }
}
