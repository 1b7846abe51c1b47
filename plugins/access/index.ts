import fp from 'fastify-plugin'
import helmet from 'helmet'
import type { AddressInfo } from 'node:net'
import type { Device } from '../../schemas/access.ts'
import type { Address } from './address.ts'
import { watchDevices } from './device-watch.ts'
import { guard } from './guard.ts'
import { addAccessRoutes } from './routes.ts'
import { newToken } from './tokens.ts'

export { Address, normalisePublicUrl } from './address.ts'
export { createPairingCode } from './pairing.ts'
export { createToken } from './tokens.ts'

export const LOCAL_DEVICE_ID = 'local'

declare module 'fastify' {
  interface FastifyInstance {
    address: Address
    /** Valid until this server stops. The command line reads it from the private data folder. */
    localToken: string
  }
  interface FastifyRequest {
    /** Who asks. Not set on an open route. */
    device: Device
    /** Set if the request comes from another server's app. */
    foreignOrigin: string | undefined
  }
  interface FastifyContextConfig {
    /** The route needs no token. */
    open?: boolean
  }
}

const SELF = "'self'"
const PAGE_POLICY = {
  defaultSrc: [SELF],
  imgSrc: [SELF, 'blob:', 'data:'],
  // The app talks to each server that the user pairs it with, and this one is not told which they are.
  connectSrc: [SELF, 'blob:', 'http:', 'https:', 'ws:', 'wss:'],
  baseUri: ["'none'"],
  objectSrc: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
}

/** Every request and upgrade passes these checks, on routes that other plugins add too. */
export default fp<{ address: Address }>(
  async (app, { address }) => {
    const local = { id: LOCAL_DEVICE_ID, name: `Terminal on ${app.machine}`, createdAt: Date.now() }
    app.decorate('address', address)
    app.decorate('localToken', newToken())
    app.decorateRequest('device')
    app.decorateRequest('foreignOrigin')
    app.server.on('listening', () => (address.port = (app.server.address() as AddressInfo).port))

    // Whether a name is HTTPS-only is for its owner's proxy to say.
    const addHeaders = helmet({
      contentSecurityPolicy: { useDefaults: false, directives: PAGE_POLICY },
      strictTransportSecurity: false,
    })

    app.addHook('onRequest', (request, reply, done) => addHeaders(request.raw, reply.raw, () => done()))
    app.addHook('onRequest', guard(app, local))
    addAccessRoutes(app, LOCAL_DEVICE_ID, await watchDevices(app, LOCAL_DEVICE_ID))
  },
  { name: 'access', dependencies: ['requests', 'transcript-storage', 'sockets'] },
)
