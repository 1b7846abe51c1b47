import { continues } from '../../../lib/drafts.ts'
import type { AgentEvent } from '../../../schemas/agent.ts'
import type { TextDelta } from '../../../schemas/frames.ts'
import type { KeeperEntry, KeeperWelcome } from '../../../schemas/keeper.ts'
import type { Without } from '../../../schemas/shapes.ts'
import { draftsAfter } from '../drafts.ts'
import { toEntryLine, toLine, type Line } from '../lines.ts'

export const MAX_BYTES = 8 * 1024 * 1024
/** What holding an entry costs beside its line, so that a flood of tiny deltas is bounded too. */
const OVERHEAD_BYTES = 200

/** A copy of as much of an event as drafts depend on. The rest can be large. */
const forDrafts = (event: AgentEvent) =>
  event.type === 'text_delta' ? { ...event } : { type: event.type, id: 'id' in event ? event.id : undefined }

/**
 * Numbered output that no server has confirmed. It holds exactly the entries after `confirmed`, and the drafts as they
 * stood at that point. It refuses only an entry that is too large: the bound comes from pausing the agent.
 */
export class Backlog {
  confirmed = 0
  /** A delta that has been joined with later ones has no `line` until it is read. */
  readonly #entries: { line?: Line; bytes: number; event?: ReturnType<typeof forDrafts> }[] = []
  #drafts: TextDelta[] = []
  #bytes = 0
  /** Entries up to this number have been read, and so must not change. */
  #read = 0

  get head() {
    return this.confirmed + this.#entries.length
  }

  get bytes() {
    return this.#bytes
  }

  get full() {
    return this.#bytes >= MAX_BYTES
  }

  add(entry: Without<KeeperEntry, 'seq'>) {
    if (entry.type === 'event' && entry.event.type === 'text_delta' && this.#join(entry.event)) return
    const line = toEntryLine({ seq: this.head + 1, ...entry })
    const bytes = Buffer.byteLength(line) + OVERHEAD_BYTES
    this.#entries.push({ line, bytes, event: entry.type === 'event' ? forDrafts(entry.event) : undefined })
    this.#bytes += bytes
  }

  confirm(seq: number) {
    for (const { bytes, event } of this.#entries.splice(0, seq - this.confirmed)) {
      this.confirmed++
      this.#bytes -= bytes
      if (event) this.#drafts = draftsAfter(this.#drafts, event)
    }
  }

  welcome() {
    return toLine({ type: 'welcome', seq: this.confirmed, drafts: this.#drafts } satisfies KeeperWelcome)
  }

  /** The lines that follow `seq`, which is not before the confirmed point, until they pass `maxBytes`. */
  after(seq: number, maxBytes = Infinity) {
    const lines: Line[] = []
    for (let index = seq - this.confirmed, bytes = 0; bytes < maxBytes; index++) {
      const entry = this.#entries[index]
      if (!entry) break
      lines.push((entry.line ??= toLine({ seq: this.confirmed + index + 1, type: 'event', event: entry.event })))
      bytes += entry.bytes
    }
    this.#read = Math.max(this.#read, seq + lines.length)
    return lines
  }

  /** Deltas that come faster than a server takes them become one. None waits for another. */
  #join(delta: TextDelta) {
    const last = this.head > this.#read ? this.#entries.at(-1) : undefined
    if (last?.event?.type !== 'text_delta' || !continues(last.event, delta)) return false
    const bytes = Buffer.byteLength(delta.text)
    last.event.text += delta.text
    last.line = undefined
    last.bytes += bytes
    this.#bytes += bytes
    return true
  }
}
