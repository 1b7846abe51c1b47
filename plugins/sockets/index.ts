import websocket from '@fastify/websocket'
import type { TSchema } from '@sinclair/typebox'
import type { FastifyRequest } from 'fastify'
import fp from 'fastify-plugin'
import type { ServerResponse } from 'node:http'
import type { WebSocket } from 'ws'
import { MAX_FRAME_BYTES, PING_INTERVAL_MS } from '../../schemas/limits.ts'
import { CLOSE_CODES, SUBPROTOCOL } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import { asksToCompress } from '../requests/index.ts'
import { toJson } from '../../lib/text.ts'
import { frame, Peer } from './peer.ts'

export { frame, frameOpening } from './peer.ts'
export { commandParser, parseFrame } from './parse.ts'
export type { Peer } from './peer.ts'

export interface Sockets {
  readonly peers: ReadonlySet<Peer>
  /** Every `wsHandler` starts with this, so that its socket is pinged, and closed on revocation and at shutdown. */
  accept(ws: WebSocket, request: FastifyRequest): Peer
  /** To every client with a `full` token that is keeping up. */
  broadcast<Message extends { type: string }>(message: Message): void
}

declare module 'fastify' {
  interface FastifyInstance {
    sockets: Sockets
  }
  interface FastifySchema {
    /** For openapi.yaml: what a client may send on this socket. What the server sends is the 101 response. */
    clientFrames?: TSchema
  }
}

/** The `handler` of a route that is only a socket. */
export function upgradeRequired(): never {
  const message =
    'This is a WebSocket. If you opened it as one, have your proxy pass on the Upgrade and Connection headers.'
  throw new Refusal(426, 'upgrade_required', message)
}

function sendTo(peers: Iterable<Peer>, message: { type: string }) {
  const frames = frame([toJson(message)])
  for (const peer of peers) if (!peer.full) peer.write(frames)
}

const dismiss = (peer: Peer) => peer.close(CLOSE_CODES.goingAway, 'The server is shutting down')

export default fp(
  async (app) => {
    const peers = new Set<Peer>()
    let closing = false

    const upgrades = new WeakMap<FastifyRequest, ServerResponse>()

    function onError(this: WebSocket, error: Error) {
      // For a frame that breaks the rules, `ws` has already begun to close with the code that names the cause.
      if (this.readyState !== this.OPEN) return
      app.log.error(error)
      this.close(CLOSE_CODES.serverError)
    }

    /** The connection and the plugin's error listener would keep the request and its reply: half of a socket's memory. */
    function letGoOfUpgrade(ws: WebSocket, request: FastifyRequest) {
      const response = upgrades.get(request)
      if (response?.socket) response.detachSocket(response.socket)
      ws.removeAllListeners('error').on('error', onError)
    }

    const sockets: Sockets = {
      peers,
      accept(ws, request) {
        letGoOfUpgrade(ws, request)
        const peer = new Peer(ws, request.raw.socket, request.credential)
        peers.add(peer)
        ws.on('close', () => peers.delete(peer))
        // An upgrade that was under way at the shutdown would keep the server from ever closing.
        if (closing) dismiss(peer)
        return peer
      },
      broadcast: (message) =>
        sendTo(
          [...peers].filter(({ credential }) => credential.scope === 'full'),
          message,
        ),
    }
    app.decorate('sockets', sockets)

    const pings = setInterval(() => sendTo(peers, { type: 'ping' }), PING_INTERVAL_MS).unref()

    app.addHook('onRequest', (request, reply, done) => {
      const { headers } = request.raw
      if (headers.upgrade) upgrades.set(request, reply.raw)
      // Browsers and most libraries offer compression unasked. A small window is one that shared frames could not keep to.
      const offer = headers['sec-websocket-extensions']
      if (offer && (!asksToCompress(request) || offer.includes('server_max_window_bits'))) {
        headers['sec-websocket-extensions'] = undefined
      }
      done()
    })

    await app.register(websocket, {
      options: {
        clientTracking: false,
        maxPayload: MAX_FRAME_BYTES,
        perMessageDeflate: { serverNoContextTakeover: true, clientNoContextTakeover: true },
        handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
      },
      errorHandler: (error, ws) => onError.call(ws, error),
      async preClose() {
        clearInterval(pings)
        closing = true
        peers.forEach(dismiss)
      },
    })
  },
  { name: 'sockets' },
)
