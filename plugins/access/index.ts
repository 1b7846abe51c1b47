import fp from 'fastify-plugin'
import helmet from 'helmet'
import type { Device } from '../../schemas/access.ts'
import type { Address } from './address.ts'
import type { Credential, Credentials } from './credentials.ts'
import { watchCredentials } from './credential-watch.ts'
import { addGuard } from './guard.ts'
import { addAccessRoutes } from './routes.ts'
import { newToken } from './tokens.ts'

export { Address, normalisePublicUrl } from './address.ts'
export { ADMITTED, forbidden, type Credential } from './credentials.ts'
export { createPairingCode, holdsCode, pair } from './pairing.ts'
export { createToken, hashToken, LOCAL_DEVICE_ID } from './tokens.ts'

declare module 'fastify' {
  interface FastifyInstance {
    address: Address
    credentials: Credentials
    /** Valid until this server stops. The command line reads it from the private data folder. */
    localToken: string
  }
  interface FastifyRequest {
    /** Who asks. Not set on an open route. */
    credential: Credential
    /** Its credential's device. */
    device: Device
    /** Set if the request comes from another server's app. */
    foreignOrigin: string | undefined
  }
  interface FastifyContextConfig {
    /** The route needs no token. */
    open?: boolean
    /**
     * The least that a caller must be. Without it, only a `full` token gets in. `read` is for a route that only reads
     * stored conversations: it opens no file of the user's and starts no program. `share` also admits a viewer of the
     * session in its path, so the route must pass all that it sends through the `shares` plugin.
     */
    needs?: Credential['scope']
  }
}

const SELF = "'self'"
const PAGE_POLICY = {
  defaultSrc: [SELF],
  // The hash is of the one inline script, in index.html.
  scriptSrc: [SELF, "'sha256-0kIdGqqfbXJUT/5CwDle26tPPL5qWMcnoJVqgVx0I+Q='"],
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
    app.decorate('address', address)
    app.decorate('localToken', newToken())
    app.decorate('credentials', await watchCredentials(app))
    app.decorateRequest('credential')
    app.decorateRequest('device')
    app.decorateRequest('foreignOrigin')

    // Not Fastify's plugin for it, which parses these options anew for every request.
    const addHeaders = helmet({
      contentSecurityPolicy: { useDefaults: false, directives: PAGE_POLICY },
      // Whether a name is HTTPS-only is for its owner's proxy to say.
      strictTransportSecurity: false,
    })
    app.addHook('onRequest', (request, reply, done) => addHeaders(request.raw, reply.raw, () => done()))
    await addGuard(app)
    await addAccessRoutes(app)
  },
  { name: 'access', dependencies: ['requests', 'transcript-storage', 'sockets'] },
)
