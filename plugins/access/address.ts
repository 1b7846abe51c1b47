import { isIPv6 } from 'node:net'
import { networkInterfaces } from 'node:os'
import type { Addresses } from '../../schemas/machine.ts'
import { isLoopback } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'

const EVERY_INTERFACE = ['0.0.0.0', '::']
const bracketed = (host: string) => (isIPv6(host) ? `[${host}]` : host)

const lanAddresses = () =>
  Object.values(networkInterfaces())
    .flatMap((list) => list ?? [])
    .filter(({ internal }) => !internal)

/** A public URL in its one spelling, with no slash at the end. */
export function normalisePublicUrl(text: string): string {
  const url = URL.parse(text.trim())
  if (url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash)) {
    return url.origin + url.pathname.replace(/\/+$/, '')
  }
  throw new Refusal(400, 'invalid_url', 'A public URL looks like https://example.com or https://example.com/holdfast.')
}

/** Where the server listens, and by which names it is rightly reached. */
export class Address {
  host: string
  /** Known once the server listens. */
  port = 0
  /** The path under which it is mounted in another server, or an empty string. */
  readonly #mountPath: string
  #public: URL | undefined

  constructor(host: string, publicUrl?: string, mountPath = '') {
    this.host = host
    this.publicUrl = publicUrl
    this.#mountPath = mountPath
  }

  get publicUrl() {
    return this.#public?.href.replace(/\/$/, '')
  }

  set publicUrl(text: string | undefined) {
    this.#public = text ? new URL(normalisePublicUrl(text)) : undefined
  }

  /** The sub-paths with which a request may arrive. */
  get prefixes() {
    return [this.#public?.pathname ?? '', this.#mountPath].filter((path) => path.length > 1)
  }

  /** How programs on this machine reach it. */
  get localUrl() {
    return `http://${EVERY_INTERFACE.includes(this.host) ? '127.0.0.1' : bracketed(this.host)}:${this.port}${this.#mountPath}`
  }

  describe(): Addresses {
    const lanOpen = !isLoopback(bracketed(this.host))
    const own = lanAddresses().flatMap(({ family, address }) => (family === 'IPv4' ? address : []))
    const hosts = lanOpen && !EVERY_INTERFACE.includes(this.host) ? [bracketed(this.host)] : own
    const lanUrls = hosts.map((host) => `http://${host}:${this.port}${this.#mountPath}`)
    const phoneUrl =
      this.#public && !isLoopback(this.#public.hostname) ? this.publicUrl : lanOpen ? lanUrls[0] : undefined
    return { port: this.port, publicUrl: this.publicUrl, phoneUrl, lanOpen, lanUrls }
  }

  /** A request's path without the sub-path, whether or not a proxy has already removed it. */
  strip(path: string) {
    const prefix = this.prefixes.find((each) => path.startsWith(each) && /^([/?]|$)/.test(path.slice(each.length)))
    return prefix ? path.slice(prefix.length).replace(/^\/?/, '/') : path
  }

  /** Stops a foreign name that has been pointed at this machine. The port proves nothing, and tunnels change it. */
  allowsHost(header: string) {
    const hostname = header.replace(/:\d+$/, '').toLowerCase()
    if (isLoopback(hostname) || hostname === this.#public?.hostname) return true
    if (!EVERY_INTERFACE.includes(this.host)) return hostname === bracketed(this.host).toLowerCase()
    return lanAddresses().some(({ address }) => bracketed(address) === hostname)
  }

  /** For a request whose Host is allowed. Another port of this machine is another site. */
  allowsOrigin(origin: string, host: string) {
    const url = URL.parse(origin)
    if (!url || url.origin === this.#public?.origin) return !!url
    if (url.protocol === 'http:' && isLoopback(url.hostname) && Number(url.port) === this.port) return true
    return url.protocol === 'http:' && url.host === host.toLowerCase()
  }
}
