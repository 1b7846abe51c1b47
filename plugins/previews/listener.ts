// The second port. Nothing of the app or its API is served here, and nothing at all without a link or a credential.
import type { FastifyBaseLogger } from 'fastify'
import { randomUUID } from 'node:crypto'
import { createServer, ServerResponse, type IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { asRefusal, Refusal } from '../../lib/refusal.ts'
import { credentialCookie, credentialIn, expireRenamed } from './cookies.ts'
import { Forwarder } from './forwarder.ts'
import { sameScope, type Grant, type Grants } from './grants.ts'
import { closingPage, closingWorker, openingPage } from './opening-page.ts'
import type { SessionPorts, Target } from './ports.ts'

const LINK_PATH = '/.holdfast/open?code='
/** The command line revokes devices from another process, so open sockets are looked at from time to time. */
const SWEEP_EVERY_MS = 1000
const OWN_HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
}
const PAGE_HEADERS = {
  ...OWN_HEADERS,
  'content-type': 'text/html; charset=utf-8',
  // The icon's request would be the preview's first, before the old cookies are gone.
  'content-security-policy':
    "default-src 'none'; script-src 'unsafe-inline'; worker-src 'self'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
}
const WORKER_HEADERS = { ...OWN_HEADERS, 'content-type': 'text/javascript', 'service-worker-allowed': '/' }
/** In a sandbox, a refusal does not count as an open page of this origin. */
const REFUSAL_HEADERS = {
  ...OWN_HEADERS,
  'content-type': 'text/plain; charset=utf-8',
  'content-security-policy': 'sandbox',
}

const notOpen = () =>
  new Refusal(401, 'unauthorized', 'This preview is not open. Open it from its session in Holdfast.')

/** SameSite lets a cookie through from another port or a sibling domain. They may link here, and no more. */
function isFromElsewhere({ headers, method }: IncomingMessage, origin: string) {
  const site = headers['sec-fetch-site']
  if (!site) return headers.origin !== undefined && headers.origin !== origin
  return site !== 'same-origin' && site !== 'none' && !(method === 'GET' && headers['sec-fetch-dest'] === 'document')
}

export class Listener {
  /** Node's limit on the time that a request takes to arrive would cut a slow upload. */
  readonly server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 72_000 })
  origin: string
  readonly #grants: Grants
  readonly #ports: SessionPorts
  readonly #log: FastifyBaseLogger
  /** Known only to browsers that have had a link. */
  readonly #workerPath = LINK_PATH + randomUUID()
  readonly #forwarders = new WeakMap<Grant, Forwarder>()
  readonly #targets = new WeakMap<Grant, Target>()

  constructor(origin: string, { grants, ports, log }: { grants: Grants; ports: SessionPorts; log: FastifyBaseLogger }) {
    this.origin = origin
    this.#grants = grants
    this.#ports = ports
    this.#log = log
    this.server.on('request', (request, response) => {
      if (request.url === this.#workerPath)
        return void response.writeHead(200, WORKER_HEADERS).end(closingWorker(LINK_PATH))
      const serving = request.url?.startsWith(LINK_PATH)
        ? this.#open(request, response)
        : this.#forward(request, response, (forwarder, target) => forwarder.request(target, request, response))
      serving.catch((error: unknown) => this.#refuse(response, error))
    })
    this.server.on('upgrade', (request, socket: Socket, head) => {
      socket.on('error', () => socket.destroy())
      this.#forward(request, socket, (forwarder, target) => forwarder.upgrade(target, request, socket, head)).catch(
        (error: unknown) => this.#refuseUpgrade(request, socket, error),
      )
    })
    this.server.once('listening', () => {
      const sweep = () => void grants.sweep().catch((error: unknown) => log.error(error))
      const timer = setInterval(sweep, SWEEP_EVERY_MS).unref()
      this.server.once('close', () => clearInterval(timer))
    })
  }

  linkTo = (code: string) => this.origin + LINK_PATH + code

  close() {
    this.server.close().closeAllConnections()
  }

  /** Trades a link for a credential. The browser has one at a time, so the one that it had ends. */
  async #open({ url = '', method, headers }: IncomingMessage, response: ServerResponse) {
    const link = method === 'GET' && (await this.#grants.takeLink(url.slice(LINK_PATH.length)))
    if (!link) throw notOpen()
    const previous = await this.#grants.find(credentialIn(this.origin, headers.cookie))
    const clear = !previous || !sameScope(previous.scope, link.scope)
    if (clear) previous?.end()
    // An earlier preview's page, if left open, would use the new credential. Browsers send this header where they have workers.
    if (clear && !link.alone && headers['sec-fetch-dest'] === 'document') {
      const next = this.linkTo(this.#grants.newLink({ ...link, alone: true }))
      return void response.writeHead(200, PAGE_HEADERS).end(closingPage(next, this.#workerPath))
    }
    if (clear) {
      const { secret } = this.#grants.add(link.scope)
      response.setHeader('set-cookie', [credentialCookie(this.origin, secret), ...expireRenamed(headers.cookie)])
      response.setHeader('clear-site-data', '"storage"')
    }
    response.writeHead(200, PAGE_HEADERS).end(openingPage(this.origin + link.path, { clear }))
  }

  async #forward(
    request: IncomingMessage,
    stream: ServerResponse | Socket,
    send: (forwarder: Forwarder, target: Target) => Promise<void>,
  ) {
    const grant = await this.#grants.find(credentialIn(this.origin, request.headers.cookie))
    if (!grant) throw notOpen()
    if (!request.url?.startsWith('/') || isFromElsewhere(request, this.origin)) {
      throw new Refusal(403, 'origin_not_allowed', 'A preview answers only its own pages.')
    }
    // A worker would answer the next preview's link itself, so that nothing could remove it.
    if (request.headers['service-worker'])
      throw new Refusal(403, 'no_workers', 'A preview cannot have a service worker.')

    const { sessionId, port } = grant.scope
    const known = this.#targets.get(grant)
    const target = known?.stillHeld() ? known : await this.#ports.find(sessionId, port)
    if (!target) throw new Refusal(502, 'port_not_open', `Nothing in this session listens on port ${port} now.`)
    if (!grant.valid) throw notOpen()
    if (stream.destroyed) return
    const forwarder = this.#forwarders.get(grant) ?? new Forwarder(this.origin, port)
    this.#forwarders.set(grant, forwarder)
    this.#targets.set(grant, target)
    grant.track(stream)
    await send(forwarder, target).catch((cause: unknown) => {
      throw new Refusal(502, 'no_answer', `The program on port ${port} gave no HTTP answer.`, { cause })
    })
  }

  #refuse(response: ServerResponse, error: unknown) {
    const { statusCode, message } = asRefusal(error, this.#log)
    if (response.headersSent) return void response.destroy()
    response.writeHead(statusCode, REFUSAL_HEADERS).end(message)
  }

  #refuseUpgrade(request: IncomingMessage, socket: Socket, error: unknown) {
    if (!socket.writable || socket.bytesWritten > 0) return void socket.destroy()
    const response = new ServerResponse(request)
    response.shouldKeepAlive = false
    response.assignSocket(socket)
    response.once('finish', () => socket.destroySoon())
    this.#refuse(response, error)
  }
}
