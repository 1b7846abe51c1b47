import helmet from '@fastify/helmet'
import fp from 'fastify-plugin'
import type { Device } from '../../schemas/access.ts'
import type { Address } from './address.ts'
import { addGuard } from './guard.ts'
import { addAccessRoutes } from './routes.ts'
import { LOCAL_DEVICE_ID, newToken } from './tokens.ts'

export { Address, normalisePublicUrl } from './address.ts'
export { createPairingCode } from './pairing.ts'
export { createToken, LOCAL_DEVICE_ID } from './tokens.ts'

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
  mediaSrc: ['blob:'],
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

    // Whether a name is HTTPS-only is for its owner's proxy to say.
    await app.register(helmet, {
      contentSecurityPolicy: { useDefaults: false, directives: PAGE_POLICY },
      strictTransportSecurity: false,
    })
    await addGuard(app, local)
    await addAccessRoutes(app)
  },
  { name: 'access', dependencies: ['requests', 'transcript-storage', 'sockets'] },
)
