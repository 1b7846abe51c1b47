import fp from 'fastify-plugin'
import type { Session } from '../../schemas/session.ts'
import { otherMachine } from '../../lib/refusal.ts'
import { blobRoutes } from './blobs.ts'
import { addListSocket } from './list-socket.ts'
import { addOutlineRoute } from './outline.ts'
import { addSessionSocket } from './session-socket.ts'
import { addSessionRoutes } from './sessions.ts'
import { addTranscriptRoute } from './transcript.ts'
import { addWarmUpRoutes } from './warm-up.ts'

export { mimeOf, readUpload } from './blobs.ts'
export { parseCommand } from './commands.ts'

declare module 'fastify' {
  interface FastifyRequest {
    /** The session that a `/v1/sessions/:id…` route is about. The types of @fastify/session take the name `session`. */
    chat: Session
  }
  interface FastifyContextConfig {
    /** Any member of a fleet serves this route. Others are relayed to the session's own machine. */
    anyMachine?: boolean
  }
}

export default fp(
  async (app) => {
    app.decorateRequest('chat')
    // Loads the session for every route and socket that names one, those of later plugins too, once `device` is known.
    app.addHook<{ Params: { id: string } }>('preHandler', async (request) => {
      const { url, config } = request.routeOptions
      if (!url?.startsWith('/v1/sessions/:id')) return
      request.chat = await app.directory.get(request.params.id)
      // A data folder can hold a session of another machine, to which nothing can be relayed.
      const isStray = app.directory.isOwn(request.chat.id) && request.chat.machine !== app.machine
      if (isStray && !config.anyMachine) throw otherMachine(request.chat)
    })

    addSessionRoutes(app)
    addWarmUpRoutes(app)
    addSessionSocket(app)
    addListSocket(app)
    addTranscriptRoute(app)
    addOutlineRoute(app)
    await app.register(blobRoutes)
  },
  { name: 'session-routes', dependencies: ['access', 'session-directory', 'replay-chunking'] },
)
