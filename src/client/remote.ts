import type { Device } from '../../schemas/access.ts'
import type { ListFrame } from '../../schemas/frames.ts'
import {
  exchange,
  HoldfastError,
  parseJson,
  unreachable,
  type Endpoint,
  type Problem,
  type RequestOptions,
} from './http.ts'
import { host, ignore, type Aborter, type Host, type Timing } from './platform.ts'

export type Locate = () => { url: string; token: string } | undefined

type EndReason = 'unpaired' | 'closed'

const endings = {
  unpaired: () => new HoldfastError('unauthorized', 'This device is not paired, or was revoked. Pair it again.'),
  closed: () => new HoldfastError('closed', 'The client was closed.'),
}

/** One server as this device reaches it: what all of a client's requests and sockets share. */
export class Remote implements Endpoint {
  url: string
  token: string | undefined
  fetch: Host['fetch']
  timing: Timing
  compress: boolean
  /** Compressed sockets have failed on this device, where a plain one worked. */
  plainSockets = false
  WebSocket: Host['WebSocket']
  sockets = new Set<{ wake(): void; close(connection: EndReason, problem: Problem): void }>()
  ended: { connection: EndReason; problem: HoldfastError } | undefined
  lastSeen: number | undefined
  addedDevices: Device[] = []
  /** Counts announcements that a session's shares or viewers have changed. */
  shareChanges = 0
  onChange = ignore
  /** A socket has opened, so whatever waits for the server can go. */
  onConnected = ignore
  #requests = new Set<Aborter>()
  #locate: Locate | undefined

  constructor(endpoint: Endpoint, WebSocket: Host['WebSocket'], locate?: Locate) {
    this.url = endpoint.url
    this.token = endpoint.token
    this.fetch = endpoint.fetch
    this.timing = endpoint.timing
    this.compress = endpoint.compress
    this.WebSocket = WebSocket
    this.#locate = locate
  }

  /** Follows a server that moves. False if it is nowhere just now. */
  locate() {
    const found = this.#locate ? this.#locate() : this
    if (found) Object.assign(this, { url: found.url, token: found.token })
    return found !== undefined
  }

  async download(method: string, path: string, options: RequestOptions = {}) {
    if (this.ended) throw this.ended.problem
    if (!this.locate()) throw unreachable(this.url)
    const { aborter = new host.AbortController() } = options
    this.#requests.add(aborter)
    try {
      const response = await exchange(this, method, path, { ...options, aborter })
      this.heard()
      return response
    } catch (error) {
      throw this.#explain(error as HoldfastError)
    } finally {
      this.#requests.delete(aborter)
    }
  }

  async request<Result>(method: string, path: string, options?: RequestOptions) {
    return parseJson((await this.download(method, path, { ...options, needsBody: true })).data) as Result
  }

  connected() {
    this.heard()
    this.onConnected()
  }

  /** Notes that the server has answered, and any new device that the frame announces. */
  heard(frame?: { type: string }) {
    const known = frame as ListFrame | undefined
    // Every socket announces a new device.
    if (known?.type === 'device_added' && !this.addedDevices.some(({ id }) => id === known.device.id))
      this.addedDevices = [...this.addedDevices, known.device]
    else if (known?.type === 'shares_changed') this.shareChanges++
    else if (Math.abs(Date.now() - (this.lastSeen ?? 0)) < 10_000) return
    this.lastSeen = Date.now()
    this.onChange()
  }

  end(connection: EndReason) {
    if (this.ended) return
    const problem = endings[connection]()
    this.ended = { connection, problem }
    for (const socket of this.sockets) socket.close(connection, problem)
    for (const request of this.#requests) request.abort()
    this.onChange()
  }

  #explain(error: HoldfastError) {
    if (error.code === 'unauthorized') this.end('unpaired')
    return this.ended?.problem ?? error
  }
}
