import type { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { BlobInfo } from '../../schemas/http.ts'
import { MAX_ATTACHMENTS, MAX_COMMAND_BYTES, MAX_FRAME_BYTES, MAX_UPLOAD_BYTES } from '../../schemas/limits.ts'
import type { Without } from '../../schemas/shapes.ts'
import { HoldfastError, sessionPath } from './http.ts'
import { messageKey } from './items.ts'
import { OutgoingList, type Outgoing, type Upload } from './outgoing.ts'
import { backoff, host, ignore, randomId, Timer, type Aborter } from './platform.ts'
import type { Remote } from './remote.ts'
import type { Shelf } from './store.ts'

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

interface Waiter {
  promise: Promise<Ack>
  resolve(ack: Ack): void
  reject(error: HoldfastError): void
}

/** Stop has a lane of its own, so that it waits for nothing. */
const laneOf = ({ sessionId, command }: Outgoing) => `${command.type === 'interrupt'} ${sessionId}`

/** A server, or a proxy, may hang up on too large a body, and that would look like a link to try again. */
function checkSize(bytes: number, files: Upload[]) {
  const refuse = (message: string) => new HoldfastError('too_large', message)
  const megabytes = (limit: number) => `${limit / 2 ** 20} MB`
  if (bytes > MAX_COMMAND_BYTES)
    throw refuse(`A message can be ${megabytes(MAX_COMMAND_BYTES)} at most. Attach a file.`)
  if (files.length > MAX_ATTACHMENTS) throw refuse(`A message can have ${MAX_ATTACHMENTS} attachments at most.`)
  if (files.some(({ data }) => data.length > MAX_UPLOAD_BYTES))
    throw refuse(`An attachment can be ${megabytes(MAX_UPLOAD_BYTES)} at most.`)
}

const sizeOf = (command: Command) => new host.TextEncoder().encode(JSON.stringify(command)).length

/** Sends every session's commands, in order and one at a time, until the server has acknowledged or refused each. */
export class Outbox {
  list: OutgoingList
  channels = new Set<Channel>()
  listeners = new Set<() => void>()
  #remote: Remote
  #waiters = new Map<string, Waiter>()
  #busy = new Set<string>()
  #posts = new Set<Aborter>()
  /** The ids that wait for `#timer` before they are tried again. */
  #resting = new Set<string>()
  #timer = new Timer()
  #failures = 0

  constructor(remote: Remote, shelf: Shelf) {
    this.#remote = remote
    this.list = new OutgoingList(shelf, () => this.listeners.forEach((listener) => listener()))
  }

  add(sessionId: string, made: NewCommand, files: Upload[] = []): Promise<Ack> {
    const id = made.id ?? randomId()
    if (this.list.find(id)) return this.retry(id)
    const createdAt = Math.max(Date.now(), (this.list.entries.at(-1)?.createdAt ?? 0) + 1)
    this.list.add({ id, key: messageKey(id), sessionId, createdAt, command: { ...made, id }, files, state: 'pending' })
    return this.#wait(id)
  }

  retry(id: string): Promise<Ack> {
    // They are uploaded again, since a server that has lost them may be why it was refused.
    const files = this.list.find(id)?.files.map((file) => ({ ...file, blob: undefined }))
    this.list.update(id, { state: 'pending', problem: undefined, files })
    this.#resting.delete(id)
    return this.#wait(id)
  }

  discard(id: string) {
    this.#settle(id)?.reject(new HoldfastError('discarded', 'The message was discarded.'))
    this.list.remove(id)
    void this.flush()
  }

  /** Tries everything now, whatever it was waiting for. */
  hurry() {
    this.#timer.clear()
    this.#resting.clear()
    void this.flush()
  }

  wake() {
    this.#failures = 0
    for (const post of this.#posts) post.abort()
    this.hurry()
  }

  async flush() {
    await this.list.sync()
    const { ended } = this.#remote
    if (ended) {
      this.#timer.clear()
      for (const id of this.#waiters.keys()) this.#settle(id)?.reject(ended.problem)
      return
    }
    // Another tab has dealt with these.
    for (const id of this.#waiters.keys()) if (!this.list.find(id)) this.#settle(id)?.resolve({ type: 'ack', id })

    const blocked = new Set<string>()
    for (const entry of this.list.entries) {
      const lane = laneOf(entry)
      // A message that was put off holds back later messages, but not the answer or cancel that would make room for it.
      const line = `${entry.command.type} ${lane}`
      if (entry.state === 'refused' || this.#busy.has(lane) || blocked.has(lane) || blocked.has(line)) continue
      if (this.#resting.has(entry.id)) blocked.add(entry.problem ? line : lane)
      else if (!this.#isHeld(entry)) void this.#attempt(entry, lane)
    }
  }

  #channelsOf(sessionId: string) {
    return [...this.channels].filter((channel) => channel.sessionId === sessionId)
  }

  #isHeld({ sessionId, command }: Outgoing) {
    const channels = this.#channelsOf(sessionId)
    return command.type !== 'interrupt' && channels.length > 0 && !channels.some((channel) => channel.isLive())
  }

  async #attempt(entry: Outgoing, lane: string) {
    const { id } = entry
    this.#busy.add(lane)
    try {
      const ack = await this.#deliver(entry)
      this.#failures = 0
      const sent: Outgoing = { ...entry, state: 'sent', problem: undefined, eventPos: ack.eventPos }
      for (const channel of this.#channelsOf(entry.sessionId)) channel.acked(sent)
      this.list.remove(id)
      this.#settle(id)?.resolve(ack)
    } catch (error) {
      if (!this.#remote.ended) this.#failed(entry, error as HoldfastError)
    }
    this.#busy.delete(lane)
    void this.flush()
  }

  #failed({ id, command }: Outgoing, error: HoldfastError) {
    const problem = { code: error.code, message: error.message }
    if (error.retry) {
      const shown = error.code === 'unreachable' ? undefined : problem
      if (this.list.find(id)?.problem?.code !== shown?.code) this.list.update(id, { problem: shown })
      this.#resting.add(id)
      if (!this.#timer.pending) this.#timer.set(backoff(this.#remote.timing, this.#failures++), () => this.hurry())
      return
    }
    if (command.type === 'send') this.list.update(id, { state: 'refused', problem })
    else this.list.remove(id)
    this.#settle(id)?.reject(error)
  }

  async #deliver(entry: Outgoing): Promise<Ack> {
    checkSize(sizeOf(entry.command), entry.files)
    const command = await this.#withUploads(entry)
    if (!this.list.find(entry.id)) throw new HoldfastError('discarded', 'The message was discarded.')
    const bytes = sizeOf(command)
    const channel = this.#channelsOf(entry.sessionId).find((candidate) => candidate.isLive())
    if (channel && bytes <= MAX_FRAME_BYTES) return channel.send(command, bytes)

    const aborter = new host.AbortController()
    this.#posts.add(aborter)
    const ack = await this.#remote
      .request<Ack | undefined>('POST', sessionPath(entry.sessionId, '/commands'), { body: command, aborter })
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
      const made = {} as Waiter
      made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }))
      // A caller that watches the view need not handle it.
      made.promise.catch(ignore)
      this.#waiters.set(id, (waiter = made))
    }
    void this.flush()
    return waiter.promise
  }

  #settle(id: string) {
    const waiter = this.#waiters.get(id)
    this.#waiters.delete(id)
    return waiter
  }
}
