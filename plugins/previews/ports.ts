import { LRUCache } from 'lru-cache'
import { networkInterfaces } from 'node:os'
import { listeningSockets, type ListeningSocket } from './listening.ts'

/** A loopback address at which one of a session's processes answers. */
export interface Target {
  host: string
  port: number
  stillHeld(): boolean
}

/** However many devices poll a session, its processes are looked at only this often. */
const LIST_STANDS_MS = 1000

const hasIPv6Loopback = () =>
  Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === '::1'))

function loopbackFor({ address }: ListeningSocket) {
  if (address === '0.0.0.0') return '127.0.0.1'
  if (address === '::') return hasIPv6Loopback() ? '::1' : '127.0.0.1'
  return address === '::1' || address.startsWith('127.') ? address : undefined
}

/** The ports that each session's processes listen on. */
export class SessionPorts {
  readonly #processesOf: (id: string) => Promise<number[]>
  readonly #ownPorts: () => (number | undefined)[]
  readonly #lists = new LRUCache<string, Target[]>({
    max: 100,
    ttl: LIST_STANDS_MS,
    ignoreFetchAbort: true,
    fetchMethod: (id) => this.#scan(id),
  })

  constructor(processesOf: (id: string) => Promise<number[]>, ownPorts: () => (number | undefined)[]) {
    this.#processesOf = processesOf
    this.#ownPorts = ownPorts
  }

  async list(id: string) {
    const ports = (await this.#lists.forceFetch(id)).map(({ port }) => port)
    return [...new Set(ports)].sort((a, b) => a - b)
  }

  /** Where the session holds this port right now, if it does. */
  async find(id: string, port: number) {
    const held = (targets?: Target[]) => targets?.find((target) => target.port === port && target.stillHeld())
    return held(this.#lists.get(id)) ?? held(await this.#lists.forceFetch(id, { forceRefresh: true }))
  }

  async #scan(id: string): Promise<Target[]> {
    const pids = (await this.#processesOf(id)).filter((pid) => pid !== process.pid)
    const sockets = pids.length > 0 ? await listeningSockets(pids) : []
    return sockets.flatMap((socket) => {
      const { port, stillHeld } = socket
      const host = stillHeld && loopbackFor(socket)
      if (!host || this.#ownPorts().includes(port)) return []
      // Two programs can share a port, and then the other one might get the connection.
      const shared = sockets.some((other) => !other.stillHeld && other.port === port && loopbackFor(other) === host)
      return shared ? [] : { host, port, stillHeld }
    })
  }
}
