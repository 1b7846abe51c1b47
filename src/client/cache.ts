import { pinsBefore } from '../../lib/pins.ts'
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
function trim({ events, oldest, truncated, queue, session, skipped }: State, size: number) {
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
  const approvals = events.filter(
    (event) => event.type === 'approval_request' && !event.stamp && !resolved.has(event.id),
  )
  const first = events[start]?.pos ?? oldest
  const before = pinsBefore({ approvals, queue }, first)
  const pins = events.filter(({ pos }) => before.pins.includes(pos))
  const isKept = (pos: number) => pos > first
  return {
    json: `[${[...pins.map((pin) => JSON.stringify(pin)), ...run.reverse()].join()}]`,
    oldest: first,
    truncated: truncated || (first > oldest && before.truncated),
    session,
    skipped: skipped && { steps: skipped.steps.filter(isKept), failed: skipped.failed.filter(isKept) },
  }
}

/** The device's copy of its conversations. The server has it all, so a failure to read or write it is only a miss. */
export class Cache {
  #store: ScopedStore
  #limits: CacheLimits
  #lastSaved = 0

  constructor(store: ScopedStore, limits: CacheLimits) {
    this.#store = store
    this.#limits = limits
  }

  async load(id: string): Promise<LocalInput | undefined> {
    try {
      const copy = await this.#store.get<ReturnType<typeof trim>>(`events/${id}`)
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
      this.#store.set(`saved/${id}`, this.#lastSaved),
      this.#store.set(`events/${id}`, trim(state, this.#limits.size)),
    ]).catch(ignore)
    await this.#evict().catch(ignore)
  }

  async forget(id: string) {
    await Promise.all([this.#store.delete(`events/${id}`), this.#store.delete(`saved/${id}`)]).catch(ignore)
  }

  async #evict() {
    const ids = (await this.#store.keys('saved/')).map((key) => key.slice('saved/'.length))
    if (ids.length <= this.#limits.sessions) return
    const aged = await Promise.all(ids.map(async (id) => ({ id, at: await this.#store.get<number>(`saved/${id}`) })))
    aged.sort((a, b) => (b.at ?? 0) - (a.at ?? 0))
    await Promise.all(aged.slice(this.#limits.sessions).map(({ id }) => this.forget(id)))
  }
}
