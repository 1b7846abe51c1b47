import { existsSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../plugins/text.ts'
import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'
import type { KeeperEntry, KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import type { Without } from '../../../schemas/shapes.ts'
import type { Adapter, Agent } from '../adapter.ts'
import { stayAwake } from './awake.ts'
import { Backlog } from './backlog.ts'
import { deltaCutter } from './drafts.ts'
import { readRecord, trimLog, type KeeperFiles } from './files.ts'
import { Inbox } from './inbox.ts'
import { appendToJournal } from './journal.ts'
import { toLine } from './lines.ts'
import { Listener } from './listener.ts'
import { startWatchdog, type Watchdog } from './watchdog.ts'
import { Work } from './work.ts'

const CLOSE_TIMEOUT_MS = 5000
/** However short the grace, the server that starts a keeper gets this long to connect. */
const FIRST_HELLO_MS = 30_000
const TICK_MS = 1000

/** Runs one agent, and holds what it says until a server has confirmed it. */
export class Keeper {
  readonly #files: KeeperFiles
  readonly #record: KeeperRecord
  readonly #listener: Listener
  readonly #watchdog: Watchdog
  readonly #inbox: Inbox
  readonly #backlog = new Backlog()
  readonly #work = new Work()
  readonly #cut = deltaCutter()
  /** Only moves on. `closing` takes no commands, `ending` no events either, and in `ended` the agent is gone. */
  #phase: 'running' | 'closing' | 'ending' | 'ended' = 'running'
  #agent?: Agent
  #flushing = false
  #neededAt = performance.now() + FIRST_HELLO_MS

  constructor(files: KeeperFiles) {
    this.#files = files
    this.#record = readRecord(files)
    this.#watchdog = startWatchdog(files)
    this.#listener = new Listener(this.#record, this.#backlog, (message) => this.#receive(message))
    this.#inbox = new Inbox({
      journal: (id) => appendToJournal(files.journal, [toLine({ type: 'handed', seq: this.#backlog.head + 1, id })]),
      handed: (id) => this.#add({ type: 'handed', id }),
      emit: (event) => this.#emit(event),
    })
  }

  async run() {
    await this.#listener.listen()
    setInterval(() => this.#tick(), Math.min(TICK_MS, this.#record.graceMs / 2))
    const { start, adapter, options } = this.#record
    try {
      if (!statSync(start.cwd).isDirectory()) throw new Error('it is not a folder')
    } catch (error) {
      return this.fail(
        'cwd_missing',
        `The agent cannot work in ${start.cwd} (${messageOf(error)}). Restore that folder, or start a session in another.`,
      )
    }
    try {
      const module = (await import(adapter)) as { default: Adapter<unknown> }
      if (this.#phase !== 'running') return
      const host = { emit: (event: AgentEvent) => this.#emit(event), room: () => this.#backlog.room() }
      this.#agent = module.default(start, host, options)
    } catch (error) {
      this.fail('start_failed', `The agent could not be started: ${messageOf(error)}`)
    }
  }

  fail(code: string, text: string) {
    this.#emit({ type: 'exited', code, text })
  }

  #receive(message: ToKeeper) {
    this.#neededAt = performance.now()
    if (message.type === 'command' && this.#phase === 'running') this.#inbox.add(message.id, message.command)
    else if (message.type === 'hello' || message.type === 'confirm') this.#backlog.confirm(message.seq)
    else if (message.type === 'release') void this.#release()
    else if (message.type === 'kill') void this.#end()
  }

  #deliver(command: AgentCommand) {
    if (command.type === 'prompt') this.#work.prompted(command.messageId)
    else if (command.type === 'answer') this.#work.answered(command.approvalId)
    else if (command.type === 'interrupt') this.#work.interrupted()
    try {
      this.#agent?.handle(command)
    } catch (error) {
      this.fail('agent_failed', `The agent failed: ${messageOf(error)}`)
    }
  }

  #emit(event: AgentEvent) {
    if (this.#phase === 'ending' || this.#phase === 'ended') return
    if (event.type === 'exited') {
      // An exit that was asked for is no news.
      if (this.#phase === 'running') this.#add({ type: 'event', event })
      return void this.#end()
    }
    for (const piece of event.type === 'text_delta' ? this.#cut(event) : [event]) {
      this.#add({ type: 'event', event: piece })
    }
    this.#work.apply(event)
    // Not at once: an adapter may say `ready` before it has returned its agent.
    if (event.type === 'ready') queueMicrotask(() => this.#inbox.open((command) => this.#deliver(command)))
  }

  #add(entry: Without<KeeperEntry, 'seq'>) {
    this.#backlog.add(entry)
    if (this.#flushing) return
    this.#flushing = true
    setImmediate(() => {
      this.#flushing = false
      this.#listener.flush()
      stayAwake(this.#phase === 'running' && this.#work.active)
    })
  }

  #tick() {
    if (this.#phase === 'ended') return this.#leave()
    if (!existsSync(this.#files.record)) return void this.#end()
    trimLog(this.#files)
    this.#inbox.pump()
    if (this.#listener.connected || !this.#work.idle || !this.#inbox.empty) this.#neededAt = performance.now()
    else if (performance.now() - this.#neededAt > this.#record.graceMs) void this.#release()
  }

  async #release() {
    if (this.#phase !== 'running') return
    this.#phase = 'closing'
    this.#inbox.close()
    try {
      await Promise.race([this.#agent?.close(), sleep(CLOSE_TIMEOUT_MS)])
    } finally {
      await this.#end()
    }
  }

  async #end() {
    if (this.#phase === 'ending' || this.#phase === 'ended') return
    this.#phase = 'ending'
    this.#inbox.close()
    try {
      await this.#watchdog.endAgent()
    } finally {
      this.#phase = 'ended'
      this.#leave()
    }
  }

  /** Spools and exits, with or without a server: a link reads on in the journal where the socket stopped. */
  #leave() {
    const backlog = this.#backlog
    try {
      if (existsSync(this.#files.record)) {
        const spool = [backlog.welcome(), ...backlog.after(backlog.confirmed), toLine({ type: 'end' })]
        appendToJournal(this.#files.journal, spool)
      }
    } catch {
      // This process has the only copy. It stays until there is room, or a server has confirmed it all.
      if (backlog.confirmed < backlog.head) return
    }
    this.#watchdog.exit()
  }
}
