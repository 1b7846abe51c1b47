import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import type { IncomingHttpHeaders } from 'node:http'
import type { Device } from '../../schemas/access.ts'
import { TOKEN_HEADER, TOKEN_SUBPROTOCOL_PREFIX } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import { cut } from '../../lib/text.ts'
import { invitedOrigins, openTo } from './foreign-apps.ts'
import { hash } from './tokens.ts'

const ADVICE = 'If that is its address, start it with --public-url and the full URL.'

const hostRefused = (host: string) =>
  new Refusal(403, 'host_not_allowed', `This server does not answer to the name ${cut(host, 200)}. ${ADVICE}`)

export const originRefused = (origin: string) =>
  new Refusal(
    403,
    'origin_not_allowed',
    `This server does not serve pages at ${cut(origin, 200)}. ${ADVICE} If it is another server's app, pair with a code from \`holdfast pair --origin\`.`,
  )

const unauthorized = () =>
  new Refusal(
    401,
    'unauthorized',
    'This needs a valid token. Pair this device with `holdfast pair`, or make a token with `holdfast token create NAME`.',
  )

/** `Authorization` comes last, since a proxy may have put its own there. */
function tokenIn(headers: IncomingHttpHeaders): string | undefined {
  const protocols = headers['sec-websocket-protocol']?.split(',').map((protocol) => protocol.trim())
  const offered = protocols?.find((protocol) => protocol.startsWith(TOKEN_SUBPROTOCOL_PREFIX))
  return (
    headers[TOKEN_HEADER]?.toString() ??
    offered?.slice(TOKEN_SUBPROTOCOL_PREFIX.length) ??
    headers.authorization?.match(/^Bearer +(\S+)$/i)?.[1]
  )
}

/** The hook that checks Host, then Origin, then the token. No address is trusted, and no forwarded header is read. */
export function guard({ address, storage, localToken }: FastifyInstance, local: Device) {
  const localHash = hash(localToken)

  return async (request: FastifyRequest, reply: FastifyReply) => {
    const { host = '', origin } = request.headers
    if (!address.allowsHost(host)) throw hostRefused(host)
    const foreign = origin === undefined || address.allowsOrigin(origin, host) ? undefined : origin
    if (foreign !== undefined) {
      if (!(await invitedOrigins(storage).get(foreign))) throw originRefused(foreign)
      if (openTo(foreign, request, reply)) return reply
    }
    request.foreignOrigin = foreign
    // The app's links are relative, so they need the slash.
    if (address.prefix && request.originalUrl === address.prefix) return reply.redirect(`${address.prefix}/`)
    if (request.routeOptions.config.open) return

    reply.header('cache-control', 'no-store')
    const given = hash(tokenIn(request.headers) ?? '')
    const device = given === localHash ? local : await storage.devices.withToken(given)
    if (!device) throw unauthorized()
    if (foreign !== undefined && foreign !== device.origin) throw originRefused(foreign)
    request.device = device
  }
}
