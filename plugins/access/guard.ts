import type { FastifyRequest } from 'fastify'
import type { IncomingHttpHeaders } from 'node:http'
import { TOKEN_HEADER, TOKEN_SUBPROTOCOL_PREFIX } from '../../schemas/transport.ts'
import { Refusal } from '../refusal.ts'
import { cut } from '../text.ts'
import type { Address } from './address.ts'

const ADVICE = 'If that is its address, start it with --public-url and the full URL.'

export function checkHostAndOrigin(address: Address, { headers: { host = '', origin } }: FastifyRequest) {
  if (!address.allowsHost(host)) {
    throw new Refusal(403, 'host_not_allowed', `This server does not answer to the name ${cut(host, 200)}. ${ADVICE}`)
  }
  if (origin !== undefined && !address.allowsOrigin(origin, host)) {
    throw new Refusal(403, 'origin_not_allowed', `This server does not serve pages at ${cut(origin, 200)}. ${ADVICE}`)
  }
}

/** `Authorization` comes last, since a proxy may have put its own there. */
export function tokenIn(headers: IncomingHttpHeaders): string | undefined {
  const protocols = headers['sec-websocket-protocol']?.split(',').map((protocol) => protocol.trim())
  const offered = protocols?.find((protocol) => protocol.startsWith(TOKEN_SUBPROTOCOL_PREFIX))
  return (
    headers[TOKEN_HEADER]?.toString() ??
    offered?.slice(TOKEN_SUBPROTOCOL_PREFIX.length) ??
    headers.authorization?.match(/^Bearer +(\S+)$/i)?.[1]
  )
}

export const unauthorized = () =>
  new Refusal(
    401,
    'unauthorized',
    'This needs a valid token. Pair this device with `holdfast pair`, or make a token with `holdfast token create NAME`.',
  )
