import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { ServerResponse, type IncomingMessage, type Server } from 'node:http'
import type { Socket } from 'node:net'
import { Server as TlsServer } from 'node:tls'

/** What came after the headers of each request that asks for a socket. */
const upgradeHeads = new WeakMap<IncomingMessage, Buffer>()

/** Node takes a request with an Upgrade header for an ordinary one only if nobody listens for upgrades. This undoes that. */
function serveWithoutUpgrade(server: Server, request: IncomingMessage, socket: Socket, head: Buffer) {
  const { upgrade: _, ...headers } = request.headersDistinct
  const lines = Object.entries(headers).flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}\r\n`))
  const opening = `${request.method} ${request.url} HTTP/${request.httpVersion}\r\n${lines.join('')}\r\n`
  socket.unshift(Buffer.concat([Buffer.from(opening, 'latin1'), head]))
  server.emit(server instanceof TlsServer ? 'secureConnection' : 'connection', socket)
}

/** Sends upgrades under the prefix through the router. The server's own listeners never see them: they would answer too. */
function routeUpgrades(scope: FastifyInstance) {
  const { server, prefix } = scope
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean
  server.emit = (event: string, ...args: unknown[]) => {
    const [request, socket, head] = args as [IncomingMessage, Socket, Buffer]
    if (event !== 'upgrade' || !request.url?.startsWith(`${prefix}/`)) return emit(event, ...args)
    upgradeHeads.set(request, head)
    socket.on('error', () => socket.destroy())
    const response = new ServerResponse(request).on('finish', () => socket.destroy())
    response.assignSocket(socket)
    scope.routing(request, response)
    return true
  }
  server.on('upgrade', (request, socket: Socket, head) => {
    if (server.listenerCount('upgrade') === 1) serveWithoutUpgrade(server, request, socket, head)
  })
}

/**
 * Hands every request and socket under the scope's prefix to `app`, which does not listen itself. It is a Fastify
 * instance of its own because @fastify/cors, /compress and /websocket cannot be registered below another copy.
 */
export function forward(scope: FastifyInstance, app: FastifyInstance) {
  function handler({ raw }: FastifyRequest, reply: FastifyReply) {
    reply.hijack()
    const head = upgradeHeads.get(raw)
    if (!head) return void app.server.emit('request', raw, reply.raw)
    reply.raw.detachSocket(raw.socket)
    app.server.emit('upgrade', raw, raw.socket, head)
  }
  scope.removeAllContentTypeParsers()
  scope.addContentTypeParser('*', (_request, _body, done) => done(null))
  // Holdfast has its own rules for origins and headers.
  const options: object = { config: { cors: false }, helmet: false, schema: { hide: true } }
  for (const url of ['/', '/*']) scope.all(url, { ...options }, handler)
  routeUpgrades(scope)
}
