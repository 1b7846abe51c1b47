import type { AgentEvent } from '../../../schemas/agent.ts'
import type { KeeperEntry, KeeperWelcome } from '../../../schemas/keeper.ts'
import type { Without } from '../../../schemas/shapes.ts'
import { Drafts } from './drafts.ts'
import { toLine } from './lines.ts'

export const MAX_BYTES = 8 * 1024 * 1024
/** What holding an entry costs beside its line, so that a flood of tiny deltas is bounded too. */
const OVERHEAD_BYTES = 200

/**
 * Numbered output that no server has confirmed. It holds exactly the entries after `confirmed`, and the drafts as they
 * stood at that point. It refuses nothing: the bound comes from adapters waiting for `room`.
 */
export class Backlog {
  confirmed = 0
  readonly #entries: { line: string; bytes: number; event?: AgentEvent }[] = []
  readonly #drafts = new Drafts()
  readonly #waiting: (() => void)[] = []
  #bytes = 0

  get head() {
    return this.confirmed + this.#entries.length
  }

  add(entry: Without<KeeperEntry, 'seq'>) {
    const line = toLine({ seq: this.head + 1, ...entry })
    const bytes = Buffer.byteLength(line) + OVERHEAD_BYTES
    this.#entries.push({ line, bytes, event: entry.type === 'event' ? { ...entry.event } : undefined })
    this.#bytes += bytes
  }

  confirm(seq: number) {
    for (const { bytes, event } of this.#entries.splice(0, seq - this.confirmed)) {
      this.confirmed++
      this.#bytes -= bytes
      if (event) this.#drafts.apply(event)
    }
    if (this.#bytes < MAX_BYTES) for (const resume of this.#waiting.splice(0)) resume()
  }

  room(): Promise<void> {
    return this.#bytes < MAX_BYTES ? Promise.resolve() : new Promise((resolve) => this.#waiting.push(resolve))
  }

  welcome() {
    return toLine({ type: 'welcome', seq: this.confirmed, drafts: this.#drafts.list() } satisfies KeeperWelcome)
  }

  /** The lines that follow `seq`, which is not before the confirmed point, until they pass `maxBytes`. */
  after(seq: number, maxBytes = Infinity) {
    const lines: string[] = []
    for (let index = seq - this.confirmed, bytes = 0; bytes < maxBytes; index++) {
      const entry = this.#entries[index]
      if (!entry) break
      lines.push(entry.line)
      bytes += entry.bytes
    }
    return lines
  }
}
