import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { Addresses, PublicUrl } from '../../schemas/machine.ts'
import { normalisePublicUrl } from '../access/address.ts'
import { Refusal } from '../refusal.ts'
import { answers, typed } from '../requests/typed.ts'

const tags = ['Machine']
/** Tailscale takes some seconds to get a certificate for its first request. */
const CHECK_TIMEOUT_MS = 20_000

/** Asks for the address from here, and watches for that very request to arrive. It need not be let in. */
async function checkLeadsHere(app: FastifyInstance, url: string) {
  const probe = randomUUID()
  let arrived = false
  const watch = (request: { url?: string }) => (arrived ||= !!request.url?.includes(probe))
  app.server.on('request', watch)
  try {
    const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS)
    const response = await fetch(`${url}/healthz?probe=${probe}`, { redirect: 'manual', signal })
    await response.body?.cancel()
    // A proxy that asks for a password cannot be seen past.
    if (arrived || response.headers.has('www-authenticate')) return
    const message = `${url} answered with status ${response.status}, but not from this server. Point it at ${app.address.localUrl}.`
    throw new Refusal(400, 'url_leads_elsewhere', message)
  } catch (error) {
    if (error instanceof Refusal) throw error
    const { message, cause } = error as Error & { cause?: Error }
    const reason = cause?.message || message
    throw new Refusal(
      400,
      'url_unreachable',
      `This machine cannot reach ${url} (${reason}). Check that the proxy runs.`,
    )
  } finally {
    app.server.off('request', watch)
  }
}

export function addAddressRoutes(app: FastifyInstance, save?: (url: string) => Promise<void>) {
  typed(app).get('/v1/addresses', {
    schema: {
      tags,
      operationId: 'getAddresses',
      summary: 'How this server can be reached',
      response: answers({ 200: Addresses }),
    },
    handler: async () => app.address.describe(),
  })

  typed(app).put('/v1/public-url', {
    schema: {
      tags,
      operationId: 'setPublicUrl',
      summary: 'Check that an address leads to this server, then use and save it',
      body: PublicUrl,
      response: answers({ 200: Addresses }),
    },
    async handler(request) {
      const url = normalisePublicUrl(request.body.url)
      await checkLeadsHere(app, url)
      await save?.(url)
      app.address.publicUrl = url
      return app.address.describe()
    },
  })
}
