import { firstLine } from '../../lib/text.ts'
import type { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { BlobInfo, NewSession, ServerInfo } from '../../schemas/http.ts'
import { MAX_ATTACHMENTS, MAX_COMMAND_BYTES, MAX_FRAME_BYTES, MAX_UPLOAD_BYTES } from '../../schemas/limits.ts'
import type { Without } from '../../schemas/shapes.ts'
import { createSession } from './create-session.ts'
import { HoldfastError, sessionPath } from './http.ts'
import { messageKey } from './items.ts'
import { idsToHold, isMessage, isRefusedCommand, laneOf, nextToSend, overtakenBy, withFlags } from './outbox-rules.ts'
import { OutgoingList, type Outgoing, type Upload } from './outgoing.ts'
import { backoff, host, ignore, randomId, Timer, type Aborter } from './platform.ts'
import type { Remote } from './remote.ts'
import type { ScopedStore } from './store.ts'

export type NewCommand = Without<Command, 'id'> & { id?: string }

/** An open conversation, as the outbox sees it. */
export interface Channel {
  sessionId: string
  /** Resolves once it has asked for its socket. */
  started: Promise<void>
  isLive(): boolean
  send(command: Command, bytes: number): Promise<Ack>
  acked(entry: Outgoing): void
}

interface PendingAck {
  promise: Promise<Ack>
  resolve(ack: Ack): void
  reject(error: HoldfastError): void
}

/** Of refused commands other than messages. A program that only awaits its commands never discards them. */
const MAX_REFUSALS_KEPT = 50

/** The refusals of an edit whose message has left the queue. */
const MISSED_EDIT = ['already_taken', 'not_queued']

const discarded = () => new HoldfastError('discarded', 'It was discarded.')
const textOf = (entry: Outgoing) => (isMessage(entry) ? entry.command.text.trim() : '')
const isEmpty = (entry: Outgoing) => !textOf(entry) && entry.files.length === 0
const megabytes = (limit: number) => `${limit / 2 ** 20} MB`
const sizeOf = (command: Command) => new host.TextEncoder().encode(JSON.stringify(command)).length

// Sizes are checked here, since a server or a proxy may hang up on too large a body, which looks like a link to try again.
const oversized = (command: Command) =>
  sizeOf(command) > MAX_COMMAND_BYTES &&
  new HoldfastError('too_large', `A message can be ${megabytes(MAX_COMMAND_BYTES)} at most. Attach a file.`)

function checkFiles(files: Upload[]) {
  if (files.length > MAX_ATTACHMENTS)
    throw new HoldfastError('too_large', `A message can have ${MAX_ATTACHMENTS} attachments at most.`)
  if (files.some(({ data }) => data.length > MAX_UPLOAD_BYTES))
    throw new HoldfastError('too_large', `An attachment can be ${megabytes(MAX_UPLOAD_BYTES)} at most.`)
}

/** Sends every session's commands, in order and one at a time, until the server has acknowledged or refused each. */
export class Outbox {
  list: OutgoingList
  channels = new Set<Channel>()
  listeners = new Set<() => void>()
  #remote: Remote
  #waiters = new Map<string, PendingAck>()
  #busy = new Set<string>()
  #posts = new Set<Aborter>()
  /** The ids that wait for `#timer` before they are tried again. */
  #backingOff = new Set<string>()
  /** The ids that the user has retried here, whatever the store says of them. */
  #retried = new Set<string>()
  #timer = new Timer()
  #failures = 0

  constructor(remote: Remote, store: ScopedStore) {
    this.#remote = remote
    this.list = new OutgoingList(store, () => this.listeners.forEach((listener) => listener()))
  }

  add(
    sessionId: string,
    made: NewCommand,
    files: Upload[] = [],
    rewind?: Outgoing['rewind'],
    creates?: NewSession,
  ): Promise<Ack> {
    const id = made.id ?? randomId()
    if (this.list.find(id)) return this.retry(id)
    const createdAt = Math.max(Date.now(), (this.list.entries.at(-1)?.createdAt ?? 0) + 1)
    const command = { ...made, id }
    if (command.type === 'cancel' && this.list.find(command.messageId)) command.unacked = true
    const entry: Outgoing = { id, key: messageKey(id), sessionId, createdAt, command, files, state: 'pending' }
    if (rewind) entry.rewind = rewind
    if (creates) entry.creates = creates
    this.list.add(entry)
    this.#prepareStop(entry)
    const acked = this.#wait(id)
    const refusal = oversized(command)
    if (refusal) this.#refuse(entry, refusal)
    return acked
  }

  retry(id: string): Promise<Ack> {
    // They are uploaded again, since a server that has lost them may be why it was refused.
    const entry = this.list.find(id)
    const files = entry?.files.map((file) => ({ ...file, blob: undefined }))
    // An edit that came too late can only go as a message of its own.
    if (entry && isMessage(entry) && MISSED_EDIT.includes(entry.problem?.code ?? ''))
      this.list.update(id, { command: { ...entry.command, replaces: undefined } })
    this.list.update(id, { state: 'pending', problem: undefined, blocksUntil: undefined, files })
    this.#backingOff.delete(id)
    this.#retried.add(id)
    return this.#wait(id)
  }

  /** A message that was not refused may have left, from here or from another tab, so the server is asked to cancel it. */
  async discard(id: string) {
    const entry = this.list.find(id)
    if (!entry || !isMessage(entry)) return this.drop(id)
    if (entry.state === 'refused') {
      const stored = this.list.read(id)
      this.drop(id)
      // It is pending there if another tab has retried it.
      if ((await stored)?.state !== 'pending') return
    }
    await this.add(entry.sessionId, { type: 'cancel', messageId: id, unacked: true })
  }

  /** Forgets a command, with no word to the server. */
  drop(id: string) {
    this.#takeWaiter(id)?.reject(discarded())
    this.list.remove(id)
    void this.flush()
  }

  /** Tries everything now, whatever it was waiting for. */
  retryNow() {
    this.#timer.clear()
    this.#backingOff.clear()
    void this.flush()
  }

  wake() {
    this.#failures = 0
    for (const post of this.#posts) post.abort()
    this.retryNow()
  }

  async flush() {
    await this.list.sync()
    const { ended } = this.#remote
    if (ended) {
      this.#timer.clear()
      for (const id of this.#waiters.keys()) this.#takeWaiter(id)?.reject(ended.problem)
      return
    }
    // Another tab has dealt with these.
    for (const id of this.#waiters.keys()) if (!this.list.find(id)) this.#takeWaiter(id)?.resolve({ type: 'ack', id })

    for (const entry of this.list.entries) this.#prepareStop(entry)
    for (const entry of nextToSend(this.list.entries, this.#backingOff))
      if (!this.#busy.has(laneOf(entry)) && !this.#awaitsReplay(entry)) void this.#attempt(entry)
  }

  /** A Stop names the messages that it may overtake, so that the server holds them, and replaces a Resume that waits. */
  #prepareStop(stop: Outgoing) {
    const { id, command, state } = stop
    if (command.type !== 'interrupt' || state !== 'pending') return
    const overtaken = overtakenBy(stop, this.list.entries)
    const holds = idsToHold(command.holds ?? [], overtaken)
    if (holds.length !== (command.holds?.length ?? 0)) this.list.update(id, { command: { ...command, holds } })
    for (const entry of overtaken) if (entry.command.type === 'resume_queue') this.drop(entry.id)
  }

  #channelsOf(sessionId: string) {
    return [...this.channels].filter((channel) => channel.sessionId === sessionId)
  }

  #awaitsReplay({ sessionId, command }: Outgoing) {
    const channels = this.#channelsOf(sessionId)
    return command.type !== 'interrupt' && channels.length > 0 && !channels.some((channel) => channel.isLive())
  }

  async #attempt(entry: Outgoing) {
    const { id } = entry
    this.#busy.add(laneOf(entry))
    try {
      const ack = await this.#deliver(entry)
      this.#failures = 0
      const sent: Outgoing = { ...entry, state: 'sent', problem: undefined, eventPos: ack.eventPos }
      for (const channel of this.#channelsOf(entry.sessionId)) channel.acked(sent)
      this.#dropCancelled(entry)
      this.list.remove(id)
      this.#takeWaiter(id)?.resolve(ack)
    } catch (error) {
      if (!this.#remote.ended) this.#failed(entry, error as HoldfastError)
    }
    this.#busy.delete(laneOf(entry))
    void this.flush()
  }

  #failed(entry: Outgoing, error: HoldfastError) {
    if (!error.retry) return this.#refuse(entry, error)
    const { id } = entry
    const shown = error.code === 'unreachable' ? undefined : { code: error.code, message: error.message }
    if (this.list.find(id)?.problem?.message !== shown?.message) this.list.update(id, { problem: shown })
    this.#backingOff.add(id)
    if (!this.#timer.pending) this.#timer.set(backoff(this.#remote.timing, this.#failures++), () => this.retryNow())
  }

  /** Keeps the command with its cause, since whoever made it may no longer be there to be told. */
  #refuse(entry: Outgoing, error: HoldfastError) {
    const { id, command } = entry
    const { code, message } = error
    this.#takeWaiter(id)?.reject(error)
    if (code === 'discarded') return
    this.#dropCancelled(entry)
    // A cancelled message is what the user asked for. Of a deleted session's commands, only their words still matter.
    const hasWords = command.type === 'send' || command.type === 'answer'
    if (code === 'message_cancelled' || (code === 'session_not_found' && !hasWords)) return this.list.remove(id)
    // Later messages do not depend on an empty one, and those of a deleted session each get their own refusal.
    const blocks = isMessage(entry) && code !== 'empty_message' && code !== 'session_not_found'
    const blocksUntil = blocks ? this.list.entries.at(-1)?.createdAt : undefined
    this.list.update(id, { state: 'refused', problem: { code, message }, blocksUntil })
    for (const old of this.list.entries.filter(isRefusedCommand).slice(0, -MAX_REFUSALS_KEPT)) this.list.remove(old.id)
  }

  /** Once a `cancel` is answered, its message is either withdrawn or in the log. */
  #dropCancelled({ command }: Outgoing) {
    if (command.type === 'cancel' && this.list.find(command.messageId)) this.drop(command.messageId)
  }

  /** What another tab has shown as refused is sent again only by a retry. */
  async #checkNotRefused({ id }: Outgoing) {
    const { state, problem } = (await this.list.read(id)) ?? {}
    if (state === 'refused' && problem && !this.#retried.has(id)) throw new HoldfastError(problem.code, problem.message)
  }

  /** An older server would ignore `at` and `replaces`, and send the message at once, or as well as the one it edits. */
  async #checkSupported({ command }: Outgoing) {
    if (command.type !== 'send' || (command.at ?? command.replaces) === undefined) return
    if ((await this.#remote.request<ServerInfo>('GET', '/v1/server')).sendsLater) return
    throw new HoldfastError(
      'server_too_old',
      'This server cannot send a message later, or edit one. Update Holdfast there.',
    )
  }

  async #deliver(entry: Outgoing): Promise<Ack> {
    const refusal = oversized(entry.command)
    if (refusal) throw refusal
    checkFiles(entry.files)
    await this.#checkNotRefused(entry)
    await this.#checkSupported(entry)
    if (entry.creates) {
      entry = await this.#create(entry, entry.creates)
      if (isEmpty(entry)) return { type: 'ack', id: entry.id }
    }
    const command = await this.#withUploads(entry)
    if (!withFlags(this.list.entries).some(({ id, cancelling }) => id === entry.id && !cancelling)) throw discarded()
    // A repeat of a rewind that has worked is only acknowledged.
    if (entry.rewind) await this.#transmit(entry.sessionId, entry.rewind)
    return this.#transmit(entry.sessionId, command)
  }

  /**
   * Makes a task's session. The message goes with it, unless it has files, which are uploaded to a session. Either way
   * it is then sent like any other: its id keeps it from running twice, and an older server ignores `text` here.
   */
  async #create(entry: Outgoing, creates: NewSession): Promise<Outgoing> {
    const text = textOf(entry) || undefined
    const words = entry.files.length > 0 ? { title: text && firstLine(text) } : { text }
    const session = await createSession(this.#remote.request.bind(this.#remote), { ...creates, ...words })
    const change = { sessionId: session.id, creates: undefined }
    if (!isEmpty(entry)) this.list.update(entry.id, change)
    return { ...entry, ...change }
  }

  async #transmit(sessionId: string, command: Command): Promise<Ack> {
    const bytes = sizeOf(command)
    const channel = this.#channelsOf(sessionId).find((candidate) => candidate.isLive())
    if (channel && bytes <= MAX_FRAME_BYTES) return channel.send(command, bytes)

    const aborter = new host.AbortController()
    this.#posts.add(aborter)
    const ack = await this.#remote
      .request<Ack | undefined>('POST', sessionPath(sessionId, '/commands'), { body: command, aborter })
      .finally(() => this.#posts.delete(aborter))
    if (ack?.type === 'ack') return ack
    throw new HoldfastError('bad_response', 'The answer was not an acknowledgement.', { retry: true })
  }

  async #withUploads({ id, sessionId, command, files }: Outgoing): Promise<Command> {
    if (command.type !== 'send' || files.length === 0) return command
    const attachments = [...(command.attachments ?? [])]
    for (const [index, file] of files.entries()) {
      let { blob } = file
      if (blob === undefined) {
        const bytes = { data: file.data, mime: file.mime || 'application/octet-stream' }
        blob = (await this.#remote.request<BlobInfo>('POST', sessionPath(sessionId, '/blobs'), { bytes })).blob
        files = files.with(index, { ...file, blob })
        this.list.update(id, { files })
      }
      attachments.push({ blob, name: file.name })
    }
    return { ...command, attachments }
  }

  #wait(id: string) {
    let waiter = this.#waiters.get(id)
    if (!waiter) {
      const made = {} as PendingAck
      made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }))
      // A caller that watches the view need not handle it.
      made.promise.catch(ignore)
      this.#waiters.set(id, (waiter = made))
    }
    void this.flush()
    return waiter.promise
  }

  #takeWaiter(id: string) {
    const waiter = this.#waiters.get(id)
    this.#waiters.delete(id)
    this.#retried.delete(id)
    return waiter
  }
}
