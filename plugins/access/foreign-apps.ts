import type { FastifyReply, FastifyRequest } from 'fastify'
import { TOKEN_HEADER } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { Storage } from '../transcript-storage/index.ts'

// One installed app can pair with several servers. To all but the one that served it, its origin is foreign.

/**
 * Every origin for which a pairing code has been issued. Being listed lets a page read a refusal, so that an app can
 * tell "revoked" from "unreachable". Only a device that was paired for the origin gets any further.
 */
export const invitedOrigins = (storage: Storage) => storage.keyValues<true>('origins')

export function originOf(address: string): string {
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address).origin
  throw new Refusal(400, 'invalid_url', "The app's address looks like https://laptop.example.com.")
}

/** Lets the page read the answer. Returns true if the request was only a preflight, which is then answered. */
export function openTo(origin: string, request: FastifyRequest, reply: FastifyReply): boolean {
  reply.headers({ 'access-control-allow-origin': origin, 'access-control-expose-headers': '*', vary: 'origin' })
  if (request.method !== 'OPTIONS') return false
  reply.headers({
    'access-control-allow-methods': 'GET, POST, PUT, DELETE',
    'access-control-allow-headers': `${TOKEN_HEADER}, authorization, content-type`,
    'access-control-allow-private-network': 'true',
    'access-control-max-age': '7200',
  })
  void reply.code(204).send()
  return true
}
