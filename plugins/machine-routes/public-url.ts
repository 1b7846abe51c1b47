import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Server } from 'node:http'
import { WebSocket } from 'ws'
import { Addresses, PublicUrl, PublicUrlCheck } from '../../schemas/machine.ts'
import { isOnlyLocal } from '../../lib/local-address.ts'
import { Refusal } from '../../lib/refusal.ts'
import { normalisePublicUrl } from '../access/index.ts'
import { responses, typed } from '../requests/index.ts'

const tags = ['Machine']
/** Tailscale takes some seconds to get a certificate for its first request. */
const TIMEOUT_MS = 20_000

/** The app, or another listener of this process. */
interface Here {
  server: Server
  address: { localUrl: string }
}

/** Whether what `send` sends arrives here as that kind of request. It has no token, and need not be let in. */
async function arrives({ server }: Here, kind: 'request' | 'upgrade', send: (query: string) => Promise<unknown>) {
  const probe = randomUUID()
  let arrived = false
  const watch = (request: { url?: string }) => (arrived ||= !!request.url?.includes(probe))
  server.prependListener(kind, watch)
  await send(`?probe=${probe}`).finally(() => server.off(kind, watch))
  return arrived
}

type Headers = Record<string, string>

async function get(url: string, query: string, headers: Headers) {
  try {
    const response = await fetch(`${url}/healthz${query}`, {
      headers,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    await response.body?.cancel()
    return response
  } catch (error) {
    const { message, cause } = error as Error & { cause?: Error }
    const text = `This machine cannot reach ${url} (${cause?.message || message}). Check that the proxy runs.`
    throw new Refusal(400, 'url_unreachable', text)
  }
}

async function upgrade(url: string, query: string, headers: Headers) {
  const socket = new WebSocket(`${url}/v1/socket${query}`, { headers, handshakeTimeout: TIMEOUT_MS })
  await once(socket, 'open').then(
    () => socket.terminate(),
    () => {},
  )
}

/** Asks for the address from here, and watches for those very requests to arrive. */
export async function checkLeadsHere(app: Here, url: string, login?: string): Promise<PublicUrlCheck> {
  const password: Headers = login ? { authorization: `Basic ${Buffer.from(login).toString('base64')}` } : {}
  let response: Response | undefined
  if (!(await arrives(app, 'request', async (query) => (response = await get(url, query, password))))) {
    if (response?.headers.has('www-authenticate')) {
      if (!login) return { verified: false }
      throw new Refusal(400, 'url_refuses_login', `${url} did not accept that user name and password.`)
    }
    const message = `${url} answered with status ${response?.status}, but not from this server. Point it at ${app.address.localUrl}.`
    throw new Refusal(400, 'url_leads_elsewhere', message)
  }
  const socketArrives = (headers: Headers) => arrives(app, 'upgrade', (query) => upgrade(url, query, headers))
  if (await socketArrives({})) return { verified: true }
  if (login && (await socketArrives(password))) return { verified: true, socketsNeedPassword: true }
  const message = `${url} leads here, but not for WebSockets. Have the proxy use HTTP/1.1 and pass on the Upgrade and Connection headers.`
  throw new Refusal(400, 'url_blocks_sockets', message)
}

export function addAddressRoutes(app: FastifyInstance, save?: (url: string) => Promise<void>) {
  typed(app).get('/v1/addresses', {
    schema: {
      tags,
      operationId: 'getAddresses',
      summary: 'How this server can be reached',
      response: responses({ 200: Addresses }),
    },
    handler: async () => app.address.describe(),
  })

  typed(app).post('/v1/public-url/check', {
    schema: {
      tags,
      operationId: 'checkPublicUrl',
      summary: 'Check that an address leads to this server, for sockets too',
      body: PublicUrl,
      response: responses({ 200: PublicUrlCheck }),
    },
    handler: async ({ body }) => checkLeadsHere(app, normalisePublicUrl(body.url), body.login),
  })

  typed(app).put('/v1/public-url', {
    schema: {
      tags,
      operationId: 'setPublicUrl',
      summary: 'Check that an address leads to this server, then use and save it',
      body: PublicUrl,
      response: responses({ 200: Addresses }),
    },
    async handler(request) {
      const url = normalisePublicUrl(request.body.url)
      const current = app.address.publicUrl
      if (current && isOnlyLocal(url) && !isOnlyLocal(current)) {
        const message = `${url} works only on this computer, and would lock out the devices that use ${current}.`
        throw new Refusal(400, 'url_only_local', message)
      }
      const { verified } = await checkLeadsHere(app, url, request.body.login)
      await save?.(url)
      app.address.publicUrl = url
      return { ...app.address.describe(), verified }
    },
  })
}
