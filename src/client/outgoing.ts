import type { Command, CommandOf } from '../../schemas/commands.ts'
import type { NewSession } from '../../schemas/http.ts'
import type { Bytes, Problem } from './http.ts'
import { ignore } from './platform.ts'
import type { ScopedStore } from './store.ts'

export type Upload = Bytes

/** A command in the outbox. */
export interface Outgoing<Kind extends Command = Command> {
  /** The command's. */
  id: string
  key: string
  sessionId: string
  /** By this device's clock, but always later than the entries before it. */
  createdAt: number
  command: Kind
  /** On a task's first message: the session to make for it. It goes once the server has that session. */
  creates?: NewSession
  /** `blob` is set once it is uploaded. */
  files: (Upload & { blob?: string })[]
  /** On a message: a rewind that goes first. If that is refused, so is the message. */
  rewind?: CommandOf<'rewind'>
  /** `sent`: acknowledged, but its event is not here yet. A `refused` command waits for `retry` or `discard`. */
  state: 'pending' | 'sent' | 'refused'
  /** Why it was refused, or why the server has put it off. */
  problem?: Problem
  eventPos?: number
  /** On a refused message: the `createdAt` of the last message that had been written by then. Those wait for it. */
  blocksUntil?: number
  /** The message waits behind a refused one. */
  blocked?: boolean
  /** The message is sent no more, but may have arrived, so it stays until the server has answered its `cancel`. */
  cancelling?: boolean
  /** The store did not take it, so it would not survive a reload. */
  unsaved?: boolean
}

export type OutgoingMessage = Outgoing<CommandOf<'send'>>

/** A logged message's attachments, as a command names them. */
export const attachmentRefs = (attachments: { blob: string; name?: string }[]) =>
  attachments.map(({ blob, name }) => ({ blob, name }))

const PREFIX = 'outbox/'

/**
 * The outbox's entries, in memory and in the store. Each has a key of its own, so tabs that share a store never
 * overwrite each other's. Work on the store runs in order, so a read never undoes a newer write of this tab.
 */
export class OutgoingList {
  entries: Outgoing[] = []
  #store: ScopedStore
  #onChange: () => void
  /** The end of the queue. Not `p-limit`, which cannot say when it is idle, and would be the library's only dependency. */
  #work: Promise<unknown> = Promise.resolve()
  /** The ids that the store was last known to have. */
  #stored = new Set<string>()

  constructor(store: ScopedStore, onChange: () => void) {
    this.#store = store
    this.#onChange = onChange
  }

  find(id: string) {
    return this.entries.find((entry) => entry.id === id)
  }

  add(entry: Outgoing) {
    this.#show([...this.entries, entry])
    void this.#serially(async () => {
      try {
        await this.#store.set(PREFIX + entry.id, entry)
        this.#stored.add(entry.id)
      } catch {
        this.update(entry.id, { unsaved: true })
      }
    })
  }

  update(id: string, change: Partial<Outgoing>) {
    this.#show(this.entries.map((entry) => (entry.id === id ? { ...entry, ...change } : entry)))
    void this.#serially(async () => {
      const entry = this.find(id)
      // Another tab may have finished with it.
      if (entry && (await this.#store.keys(PREFIX + id)).includes(PREFIX + id))
        await this.#store.set(PREFIX + id, entry)
    })
  }

  remove(id: string) {
    this.#show(this.entries.filter((entry) => entry.id !== id))
    void this.#serially(async () => {
      await this.#store.delete(PREFIX + id)
      this.#stored.delete(id)
    })
  }

  /** The entry as the store has it now, after this tab's writes so far. Another tab may have changed its state. */
  async read(id: string) {
    let stored: Outgoing | undefined
    await this.#serially(async () => void (stored = await this.#store.get<Outgoing>(PREFIX + id)))
    return stored
  }

  /** Takes in what other tabs, or an earlier run, added and removed. */
  sync() {
    return this.#serially(async () => {
      const ids = new Set((await this.#store.keys(PREFIX)).map((key) => key.slice(PREFIX.length)))
      const fresh = [...ids].filter((id) => !this.#stored.has(id))
      const read = await Promise.all(fresh.map((id) => this.#store.get<Outgoing>(PREFIX + id)))
      const added = read.filter((entry): entry is Outgoing => entry?.command !== undefined && !this.find(entry.id))
      const kept = this.entries.filter(({ id }) => ids.has(id) || !this.#stored.has(id))
      this.#stored = ids
      if (added.length > 0 || kept.length < this.entries.length)
        this.#show([...kept, ...added].sort((a, b) => a.createdAt - b.createdAt))
    })
  }

  async settled() {
    for (let work; work !== this.#work;) await (work = this.#work)
  }

  #show(entries: Outgoing[]) {
    this.entries = entries
    this.#onChange()
  }

  /** A store that fails must not stop commands from being sent. */
  #serially(work: () => Promise<void>) {
    return (this.#work = this.#work.then(work).catch(ignore))
  }
}
