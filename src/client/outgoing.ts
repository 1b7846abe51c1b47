import type { Command, CommandOf } from '../../schemas/commands.ts'
import type { Bytes, Problem } from './http.ts'
import { ignore } from './platform.ts'
import type { Shelf } from './store.ts'

export interface Upload extends Bytes {
  name?: string
}

/** A command in the outbox. */
export interface Outgoing<Kind extends Command = Command> {
  /** The command's. */
  id: string
  key: string
  sessionId: string
  /** By this device's clock, but always later than the entries before it. */
  createdAt: number
  command: Kind
  /** `blob` is set once it is uploaded. */
  files: (Upload & { blob?: string })[]
  /** `sent`: acknowledged, but its event is not here yet. A `refused` message waits for `retry` or `discard`. */
  state: 'pending' | 'sent' | 'refused'
  /** Why it was refused, or why the server has put it off. */
  problem?: Problem
  eventPos?: number
  /** The store did not take it, so it would not survive a reload. */
  unsaved?: boolean
}

export type OutgoingMessage = Outgoing<CommandOf<'send'>>

const PREFIX = 'outbox/'

/**
 * The outbox's entries, in memory and in the store. Each has a key of its own, so tabs that share a store never
 * overwrite each other's. Work on the store runs in order, so a read never undoes a newer write of this tab.
 */
export class OutgoingList {
  entries: Outgoing[] = []
  #shelf: Shelf
  #onChange: () => void
  #work: Promise<unknown> = Promise.resolve()
  /** The ids that the store was last known to have. */
  #stored = new Set<string>()

  constructor(shelf: Shelf, onChange: () => void) {
    this.#shelf = shelf
    this.#onChange = onChange
  }

  find(id: string) {
    return this.entries.find((entry) => entry.id === id)
  }

  add(entry: Outgoing) {
    this.#show([...this.entries, entry])
    void this.#inTurn(async () => {
      try {
        await this.#shelf.set(PREFIX + entry.id, entry)
        this.#stored.add(entry.id)
      } catch {
        this.update(entry.id, { unsaved: true })
      }
    })
  }

  update(id: string, change: Partial<Outgoing>) {
    this.#show(this.entries.map((entry) => (entry.id === id ? { ...entry, ...change } : entry)))
    void this.#inTurn(async () => {
      const entry = this.find(id)
      // Another tab may have finished with it.
      if (entry && (await this.#shelf.keys(PREFIX + id)).includes(PREFIX + id))
        await this.#shelf.set(PREFIX + id, entry)
    })
  }

  remove(id: string) {
    this.#show(this.entries.filter((entry) => entry.id !== id))
    void this.#inTurn(async () => {
      await this.#shelf.delete(PREFIX + id)
      this.#stored.delete(id)
    })
  }

  /** Takes in what other tabs, or an earlier run, added and removed. */
  sync() {
    return this.#inTurn(async () => {
      const ids = new Set((await this.#shelf.keys(PREFIX)).map((key) => key.slice(PREFIX.length)))
      const fresh = [...ids].filter((id) => !this.#stored.has(id))
      const read = await Promise.all(fresh.map((id) => this.#shelf.get<Outgoing>(PREFIX + id)))
      const added = read.filter((entry): entry is Outgoing => entry?.command !== undefined && !this.find(entry.id))
      const kept = this.entries.filter(({ id }) => ids.has(id) || !this.#stored.has(id))
      this.#stored = ids
      if (added.length > 0 || kept.length < this.entries.length)
        this.#show([...kept, ...added].sort((a, b) => a.createdAt - b.createdAt))
    })
  }

  settled() {
    return this.#work
  }

  #show(entries: Outgoing[]) {
    this.entries = entries
    this.#onChange()
  }

  /** A store that fails must not stop commands from being sent. */
  #inTurn(work: () => Promise<void>) {
    return (this.#work = this.#work.then(work).catch(ignore))
  }
}
