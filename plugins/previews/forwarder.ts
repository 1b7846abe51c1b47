// Passes one preview's traffic on, so that the dev server sees a browser on its own machine.
import { createProxyServer } from 'httpxy'
import { Agent, type ClientRequest, type IncomingMessage, type ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { isLoopback, TOKEN_HEADER } from '../../schemas/transport.ts'
import { CookieFilter } from './cookies.ts'
import type { Target } from './ports.ts'

/** What the proxy in front has added. A dev server would compare it with Origin, or learn who the user is. */
const FROM_PROXY = /^(forwarded$|x-forwarded-|x-real-ip$|tailscale-|cf-)/
/** These would act on the proxy in front, or on the whole host name or domain, which the app may share. */
const BEYOND_PREVIEW =
  /^(x-accel-|(alt-svc|clear-site-data|strict-transport-security|.*cdn-cache-control|surrogate-control)$)/
/** Shorter than dev servers keep an idle connection, so that none is reused just as it closes. */
const KEEP_ALIVE_MS = 1000

export class Forwarder {
  readonly #origin: string
  readonly #port: number
  readonly #cookies = new CookieFilter()
  readonly #proxy = createProxyServer()
  /** A kept connection leads to the process that took it, so each target has connections of its own. */
  readonly #agents = new WeakMap<Target, Agent>()

  constructor(origin: string, port: number) {
    this.#origin = origin
    this.#port = port
    const rewrite = (response: IncomingMessage) => this.#rewriteResponse(response)
    this.#proxy.on('proxyRes', rewrite)
    this.#proxy.on('proxyReqWs', (outgoing: ClientRequest, _: unknown, socket: Socket) => {
      socket.once('close', () => outgoing.destroy())
      outgoing.on('response', rewrite).on('upgrade', (response, upstream) => {
        rewrite(response)
        socket.once('close', () => upstream.destroy())
      })
    })
  }

  request(target: Target, request: IncomingMessage, response: ServerResponse) {
    const agent = this.#agents.get(target) ?? new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS })
    this.#agents.set(target, agent)
    this.#rewriteRequest(request)
    return this.#proxy.web(request, response, { target, agent })
  }

  upgrade(target: Target, request: IncomingMessage, socket: Socket, head: Buffer) {
    this.#rewriteRequest(request)
    return this.#proxy.ws(request, socket, { target, agent: false }, head)
  }

  #rewriteRequest({ headers }: IncomingMessage) {
    for (const name of Object.keys(headers)) if (FROM_PROXY.test(name) || name === TOKEN_HEADER) delete headers[name]
    headers.host = `localhost:${this.#port}`
    for (const name of ['origin', 'referer'] as const) {
      const value = headers[name]
      if (value && `${value}/`.startsWith(`${this.#origin}/`)) {
        headers[name] = `http://${headers.host}${value.slice(this.#origin.length)}`
      }
    }
    headers.cookie = this.#cookies.toDevServer(headers.cookie)
    if (!headers.cookie) delete headers.cookie
  }

  #rewriteResponse({ headers }: IncomingMessage) {
    for (const name of Object.keys(headers)) if (BEYOND_PREVIEW.test(name)) delete headers[name]
    // The next preview has the same URLs.
    headers['cache-control'] = 'no-store'
    if (headers['set-cookie']) headers['set-cookie'] = this.#cookies.toBrowser(headers['set-cookie'])
    if (headers.location) headers.location = this.#relocate(headers.location)
  }

  #relocate(location: string) {
    if (!URL.canParse(location, this.#origin)) return location
    const { hostname, port, pathname, search, hash } = new URL(location, this.#origin)
    const isOwn = (isLoopback(hostname) || hostname === '0.0.0.0') && Number(port || 80) === this.#port
    return isOwn ? this.#origin + pathname + search + hash : location
  }
}
