import { existsSync, rmSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { exited } from '../../../lib/notices.ts'
import { messageOf } from '../../../lib/text.ts'
import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'
import type { KeeperEntry, KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import type { Without } from '../../../schemas/shapes.ts'
import type { Adapter, Agent, Exited } from '../../agents/adapter.ts'
import { AgentFailure } from '../../agents/failure.ts'
import { Backlog } from './backlog.ts'
import { Brake } from './brake.ts'
import { deltaCutter, draftLimit } from '../drafts.ts'
import { readRecord, trimLog, type KeeperFiles } from '../files.ts'
import { Inbox } from './inbox.ts'
import { appendToJournal } from '../journal.ts'
import { toLine, type Line } from '../lines.ts'
import { Listener } from './listener.ts'
import { Reserve } from './reserve.ts'
import { startSupervisor, stayAwake, type Supervisor } from './supervisor.ts'
import { OpenWork } from './open-work.ts'

const CLOSE_TIMEOUT_MS = 5000
/** Between SIGTERM and SIGKILL. A kill can be the end of a Stop, which has 2 s left by then. */
const GRACE_MS = { release: 3000, kill: 1000 }
/** However short the grace, the server that starts a keeper gets this long to connect. */
const FIRST_HELLO_MS = 30_000
const TICK_MS = 1000

/** Runs one agent, and holds what it says until a server has confirmed it. */
export class Keeper {
  readonly #files: KeeperFiles
  readonly #record: KeeperRecord
  readonly #listener: Listener
  readonly #supervisor: Supervisor
  readonly #reserve: Reserve
  readonly #brake: Brake
  readonly #inbox: Inbox
  readonly #backlog = new Backlog()
  readonly #work = new OpenWork()
  readonly #cut = deltaCutter()
  readonly #checkDraft = draftLimit()
  /** The phases come in this order. `closing` takes no commands, `ending` no events either, and in `ended` the agent is gone. */
  #phase: 'running' | 'closing' | 'ending' | 'ended' = 'running'
  #agent?: Agent
  /** Resolves the adapter's `needed`. */
  #onCommand = () => {}
  #flushing = false
  #neededAt = performance.now() + FIRST_HELLO_MS

  constructor(files: KeeperFiles) {
    this.#files = files
    this.#record = readRecord(files)
    this.#supervisor = startSupervisor(files)
    this.#reserve = new Reserve(files)
    this.#listener = new Listener(this.#record, this.#backlog, (message) => this.#receive(message))
    this.#brake = new Brake({
      backlog: this.#backlog,
      listener: this.#listener,
      reserve: this.#reserve,
      supervisor: this.#supervisor,
    })
    this.#inbox = new Inbox({
      journal: (id) => appendToJournal(files.journal, [toLine({ type: 'handed', seq: this.#backlog.head + 1, id })]),
      handed: (id) => this.#add({ type: 'handed', id }),
      emit: (event) => this.#emit(event),
    })
  }

  async run() {
    const { start, adapter, options } = this.#record
    const needed = start.early ? new Promise<void>((resolve) => (this.#onCommand = resolve)) : undefined
    await this.#listener.listen()
    setInterval(() => this.#tick(), Math.min(TICK_MS, this.#record.graceMs / 2))
    const { cwd } = start
    try {
      if (!statSync(cwd).isDirectory()) return this.fail(exited('cwd_missing', { cwd }))
    } catch (error) {
      return this.fail(exited('cwd_missing', { cwd, detail: messageOf(error) }))
    }
    try {
      const module = (await import(adapter)) as { default: Adapter<unknown> }
      if (this.#phase !== 'running') return
      const host = { emit: (event: AgentEvent) => this.#emit(event), room: () => this.#brake.room(), needed }
      this.#agent = module.default(start, host, options)
    } catch (error) {
      this.fail(exited('start_failed', { detail: messageOf(error) }))
    }
  }

  fail(exit: Exited) {
    this.#emit(exit)
  }

  #receive(message: ToKeeper) {
    this.#neededAt = performance.now()
    if (message.type === 'command') this.#onCommand()
    if (message.type === 'command' && this.#phase === 'running') this.#inbox.add(message.id, message.command)
    else if (message.type === 'hello' || message.type === 'confirm') this.#confirm(message.seq)
    else if (message.type === 'pause') this.#brake.ask(message.paused)
    else if (message.type === 'release') void this.#release()
    else if (message.type === 'kill') void this.#end(true)
  }

  #confirm(seq: number) {
    this.#backlog.confirm(seq)
    this.#brake.update()
  }

  #deliver(command: AgentCommand) {
    if (command.type === 'prompt') this.#work.prompted(command.messageId)
    else if (command.type === 'answer') this.#work.answered(command.approvalId)
    else if (command.type === 'interrupt') this.#work.interrupted()
    if (command.type === 'interrupt' || command.type === 'stop_task') this.#brake.lift()
    try {
      this.#agent?.handle(command)
    } catch (error) {
      this.fail(exited('agent_failed', { detail: messageOf(error) }))
    }
  }

  #emit(event: AgentEvent): void {
    if (this.#phase === 'ending' || this.#phase === 'ended') return
    if (event.type === 'exited') {
      // An exit that the server asked for is not reported.
      if (this.#phase === 'running') this.#add({ type: 'event', event })
      return void this.#end()
    }
    try {
      this.#checkDraft(event)
      if (event.type === 'turn_start' || event.type === 'turn_end') event = { ...event, saidAt: Date.now() }
      for (const piece of event.type === 'text_delta' ? this.#cut(event) : [event]) {
        this.#add({ type: 'event', event: piece })
      }
    } catch (error) {
      if (error instanceof AgentFailure) return this.fail(error.exit)
      throw error
    }
    this.#work.apply(event)
    if (event.type === 'turn_end') this.#brake.restore()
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
      if (this.#phase !== 'running') return
      if (!this.#reserve.short) this.#reserve.cover(this.#backlog.bytes)
      this.#brake.update()
    })
  }

  #tick() {
    if (this.#phase === 'ended') return this.#leave()
    if (!existsSync(this.#files.record)) return void this.#end()
    trimLog(this.#files)
    this.#inbox.pump()
    if (this.#phase === 'running') {
      this.#reserve.fit(this.#backlog.bytes)
      this.#brake.tick()
    }
    if (this.#listener.connected || !this.#work.idle || !this.#inbox.empty) this.#neededAt = performance.now()
    else if (performance.now() - this.#neededAt > this.#record.graceMs) void this.#release()
  }

  async #release() {
    if (this.#phase !== 'running') return
    this.#phase = 'closing'
    this.#inbox.close()
    try {
      const closed = this.#agent?.close()
      this.#brake.release()
      await Promise.race([closed, sleep(CLOSE_TIMEOUT_MS)])
    } finally {
      await this.#end()
    }
  }

  async #end(killed = false) {
    if (this.#phase === 'ending' || this.#phase === 'ended') return
    const graceMs = this.#phase === 'closing' && !killed ? GRACE_MS.release : GRACE_MS.kill
    this.#phase = 'ending'
    this.#inbox.close()
    try {
      await this.#supervisor.endAgent(graceMs)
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
        this.#spool([backlog.welcome(), ...backlog.after(backlog.confirmed), toLine({ type: 'end' })])
      }
    } catch {
      // This process has the only copy. It stays until there is room, or a server has confirmed it all.
      if (backlog.confirmed < backlog.head) return
    }
    this.#supervisor.exit()
  }

  #spool(lines: Line[]) {
    try {
      appendToJournal(this.#files.journal, lines)
      rmSync(this.#files.reserve, { force: true })
    } catch {
      this.#reserve.spend(lines)
    }
  }
}
