import type { ChildProcess } from 'node:child_process'
import { stat } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { setImmediate as yieldToLoop, setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { LARGE_BYTES } from '../../../lib/node/large-json.ts'
import { exited } from '../../../lib/notices.ts'
import type { AgentLink, AgentOutput } from '../../../plugins/session-lifecycle/index.ts'
import type { AgentCommand } from '../../../schemas/agent.ts'
import type { FromKeeper, KeeperRecord, ToKeeper } from '../../../schemas/keeper.ts'
import { readRecord, trimLog, type KeeperFiles } from '../files.ts'
import { toLine, type Line } from '../lines.ts'
import { keeperRuns, reap } from '../../../lib/node/processes.ts'
import { connectToKeeper, isFrozen, LineReader } from './connection.ts'
import { addToBatch, recoverJournal, type Death } from './journal-recovery.ts'

/** How long a running keeper may go without listening, and stay silent when it is told to stop. */
const PATIENCE_MS = { listen: 30_000, release: 15_000, kill: 3000 }

/** A confirmation only frees the keeper's memory, so one covers this much output, or this much time. */
const CONFIRM = { bytes: 32 * 1024, ms: 1000 }

/** A session whose large output cannot be stored holds up the others for no longer than this. */
const MAX_HOLD_MS = 30_000
const largeOutputs = pLimit(1)

/**
 * Waits until no other link of this server has large output parsed, since the heap has room for one such at a time.
 * Resolves with the function that lets the next one go.
 */
function lockForLargeOutput() {
  return new Promise<() => void>((locked) => {
    const hold = (unlock: () => void) => {
      setTimeout(unlock, MAX_HOLD_MS).unref()
      locked(unlock)
    }
    void largeOutputs(() => new Promise<void>(hold))
  })
}

interface LinkOptions {
  files: KeeperFiles
  /** This server's build. */
  build: string
  /** Where to pick up, for a keeper that is found rather than started. */
  after?: number
  /** The keeper, if this server started it. */
  child?: ChildProcess
  /** Why there is no keeper, if it could not be started. */
  failure?: string
}

/** The server's end of a keeper: the socket for as long as the keeper lives, then its journal. */
export class KeeperLink implements AgentLink {
  readonly output: AsyncIterable<AgentOutput>
  readonly #options: LinkOptions
  /** Sent again on each connection. The keeper drops those that it has seen. */
  readonly #unhanded = new Map<string, AgentCommand>()
  #record?: KeeperRecord
  #socket?: Socket
  #delivered: number
  #confirmed: number
  #bytesSinceConfirm = 0
  #confirmTimer?: NodeJS.Timeout
  #owesDrafts: boolean
  #stop?: 'release' | 'kill'
  #paused = false
  /** Output of the running turn was left out for its size. */
  #tooLarge = false
  #unlock?: () => void
  #exited = false
  #detached = false

  constructor(options: LinkOptions) {
    this.#options = options
    this.#delivered = this.#confirmed = options.after ?? 0
    this.#owesDrafts = options.after !== undefined
    options.child?.on('error', (error) => (options.failure ??= error.message))
    // Commands go out whether or not anyone reads yet.
    this.output = this.#read(this.#connect())
  }

  get outdated() {
    return this.#record !== undefined && this.#record.build !== this.#options.build
  }

  get running() {
    const { child, failure } = this.#options
    return !failure && child?.exitCode === null && child.signalCode === null
  }

  get foundGone() {
    return this.#options.after !== undefined && !this.#socket
  }

  send(id: string, command: AgentCommand) {
    if (this.#confirmTimer) this.#sendConfirm()
    this.#unhanded.set(id, command)
    this.#write({ type: 'command', id, command })
  }

  confirm(seq: number) {
    if (seq <= this.#confirmed) return
    this.#confirmed = seq
    if (this.#bytesSinceConfirm >= CONFIRM.bytes) this.#sendConfirm()
    else this.#confirmTimer ??= setTimeout(() => this.#sendConfirm(), CONFIRM.ms)
  }

  pause(paused: boolean) {
    if (paused === this.#paused) return
    this.#paused = paused
    this.#write({ type: 'pause', paused })
  }

  release() {
    this.#stop ??= 'release'
    void this.#sendStop()
  }

  kill() {
    this.#stop = 'kill'
    void this.#sendStop()
  }

  detach() {
    this.#detached = true
    clearTimeout(this.#confirmTimer)
    this.#socket?.destroy()
    this.#unlock?.()
  }

  #sendConfirm() {
    clearTimeout(this.#confirmTimer)
    this.#confirmTimer = undefined
    this.#bytesSinceConfirm = 0
    this.#write({ type: 'confirm', seq: this.#confirmed })
  }

  #write(message: ToKeeper) {
    if (this.#socket?.writable) this.#socket.write(toLine(message))
  }

  async #sendStop() {
    if (!this.#stop || !this.#record || !this.#socket?.writable) return
    this.#write({ type: this.#stop })
    // Should this fail, the reaping at the output's end reports it.
    if (await isFrozen(this.#record, PATIENCE_MS[this.#stop])) await this.#reap().catch(() => {})
  }

  async #reap() {
    await reap(this.#options.files)
    this.#options.child?.kill('SIGKILL')
  }

  /** Resolves with nothing once the keeper is gone. One that runs but does not listen yet is waited for. */
  async #connect() {
    const deadline = performance.now() + PATIENCE_MS.listen
    while (!this.#detached && !this.#options.failure) {
      const reader = new LineReader()
      try {
        this.#record ??= readRecord(this.#options.files)
        this.#socket = await connectToKeeper(this.#record, this.#confirmed, reader.onread)
        reader.follow(this.#socket)
      } catch {
        if (this.#stop === 'kill' || performance.now() > deadline || !(await this.#keeperRuns())) return
        await sleep(this.#options.child ? 5 : 50)
        continue
      }
      if (this.#detached) return void this.#socket.destroy()
      this.#sendConfirm()
      // An earlier server may have left it paused. One that is to end need not run first.
      if (!this.#stop) this.#write({ type: 'pause', paused: this.#paused })
      for (const [id, command] of this.#unhanded) this.#write({ type: 'command', id, command })
      void this.#sendStop()
      return reader
    }
  }

  async #keeperRuns() {
    const { child, files } = this.#options
    if (child) return this.running
    // Failing to look is no proof of death.
    return keeperRuns(files).catch(() => true)
  }

  async *#read(connecting: Promise<LineReader | undefined>) {
    try {
      for (let reader = await connecting; reader; reader = await this.#connect()) {
        for (let taken; (taken = await reader.take());) {
          if (this.#detached) return
          this.#bytesSinceConfirm += taken.bytes
          const large = taken.lines.some((line) => typeof line !== 'string')
          if (large) this.#unlock = await lockForLargeOutput()
          const batch = this.#toBatch(large ? await parseLarge(taken.lines) : parseLines(taken.lines))
          if (batch && !this.#detached) yield batch
          if (!large) continue
          // Frees the large events now: the reader holds on to its last batch until the next one comes.
          if (batch) batch.events = []
          this.#unlock?.()
        }
        // A keeper that drops each connection must not make this spin.
        if (!this.#detached) await sleep(5)
      }
      if (!this.#detached) yield* this.#recoverJournal()
    } finally {
      this.detach()
    }
  }

  #toBatch(messages: FromKeeper[]) {
    const batch: AgentOutput = { seq: this.#delivered, events: [], handed: [] }
    for (const message of messages) {
      if (message.type === 'welcome') {
        batch.seq = Math.max(batch.seq, message.seq)
        if (this.#owesDrafts) batch.drafts = message.drafts
        this.#owesDrafts = false
      } else if (message.seq > batch.seq) addToBatch(batch, message)
    }
    if (batch.seq === this.#delivered && !batch.drafts) return
    this.#delivered = batch.seq
    this.#exited ||= batch.events.at(-1)?.type === 'exited'
    for (const id of batch.handed) this.#unhanded.delete(id)
    return this.#failIfTooLarge(batch)
  }

  /** Ends the turn as a keeper that knows the limit would have. */
  #failIfTooLarge(batch: AgentOutput) {
    for (const event of batch.events) {
      if (event.type === 'notice' && event.code === 'output_too_large') {
        this.#tooLarge = true
        this.kill()
      } else if (event.type === 'turn_end' && this.#tooLarge) {
        this.#tooLarge = false
        event.reason = 'error'
      }
    }
    return batch
  }

  async *#recoverJournal() {
    await this.#reap()
    const death = this.#exited ? undefined : this.#death()
    const journal = await stat(this.#options.files.journal).catch(() => undefined)
    if (journal && journal.size > LARGE_BYTES) this.#unlock = await lockForLargeOutput()
    const { batches, drafts } = await recoverJournal(this.#options.files, this.#delivered, death)
    if (this.#owesDrafts) batches[0]!.drafts = drafts
    for (const batch of batches) {
      if (this.#detached) return
      if (batch.drafts || batch.seq > this.#delivered) yield this.#failIfTooLarge(batch)
    }
  }

  #death(): Death {
    const { child, failure, files } = this.#options
    if (failure) return (writeError) => exited('start_failed', { detail: failure, writeError })
    const ending = { signal: child?.signalCode ?? undefined, exitCode: child?.exitCode ?? undefined }
    const stderr = trimLog(files) || undefined
    return (writeError) => exited('keeper_died', { ...ending, stderr, writeError })
  }
}

/** Empties `lines`. Other work runs between decoding a line and parsing it. */
async function parseLarge(lines: Line[]) {
  const messages: FromKeeper[] = []
  for (const line of lines.splice(0)) {
    if (typeof line === 'string') messages.push(JSON.parse(line))
    else messages.push(await yieldToLoop(JSON.parse(await yieldToLoop(line.toString()))))
  }
  return messages
}

/** Empties `lines` too, or they would be kept until the next batch. One parse costs much less than one for each delta. */
const parseLines = (lines: Line[]) => JSON.parse(`[${lines.splice(0).join()}]`) as FromKeeper[]
