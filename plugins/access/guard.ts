import cors from '@fastify/cors'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import type { IncomingHttpHeaders } from 'node:http'
import { TOKEN_HEADER, TOKEN_SUBPROTOCOL_PREFIX } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import { cut } from '../../lib/text.ts'
import type { Storage } from '../transcript-storage/index.ts'
import { checkAllowed } from './credentials.ts'
import { hashToken } from './tokens.ts'

/**
 * One installed app can pair with several servers, and its origin is foreign to all but one. These are the origins for
 * which a pairing code has been issued. Being listed lets a page read a refusal, so that an app can tell "revoked" from
 * "unreachable". Only a device that was paired for the origin gets any further.
 */
export const invitedOrigins = (storage: Storage) => storage.keyValues<true>('origins')

const CORS = {
  methods: ['GET', 'POST', 'PUT', 'DELETE'],
  allowedHeaders: [TOKEN_HEADER, 'authorization', 'content-type'],
  exposedHeaders: '*',
  maxAge: 7200,
  strictPreflight: false,
}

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

/** Checks Host, then Origin, then the token and its scope. No address is trusted, and no forwarded header is read. */
export async function addGuard(app: FastifyInstance) {
  const { address, storage, credentials } = app

  app.addHook('onRequest', async (request, reply) => {
    const { host = '', origin } = request.headers
    if (!address.allowsHost(host)) throw hostRefused(host)
    if (origin === undefined || address.allowsOrigin(origin, host)) return
    if (!(await invitedOrigins(storage).get(origin))) throw originRefused(origin)
    request.foreignOrigin = origin
    if (request.method === 'OPTIONS') reply.header('access-control-allow-private-network', 'true')
  })

  await app.register(cors, {
    delegator: async ({ foreignOrigin }: FastifyRequest) => ({ ...CORS, origin: foreignOrigin ?? false }),
  })

  app.addHook('onRequest', async (request, reply) => {
    const { originalUrl, foreignOrigin } = request
    // The app's links are relative, so they need the slash.
    if (address.prefixes.includes(originalUrl)) return reply.redirect(`${originalUrl}/`)
    const { url, config } = request.routeOptions
    if (config.open) return

    reply.header('cache-control', 'no-store')
    const token = tokenIn(request.headers)
    const credential =
      credentials.vouched.get(request.raw.socket) ?? (token && (await credentials.find(hashToken(token))))
    if (!credential) throw unauthorized()
    const { device } = credential
    if (foreignOrigin !== undefined && foreignOrigin !== device.origin) throw originRefused(foreignOrigin)
    const { id } = request.params as { id?: string }
    checkAllowed(credential, config.needs, url?.startsWith('/v1/sessions/:id') ? id : undefined)
    credentials.used(credential)
    request.credential = credential
    request.device = device
  })
}
