import fp from 'fastify-plugin'
import { blobRoutes } from './blobs.ts'
import { addListSocket } from './list-socket.ts'
import { addSessionSocket } from './session-socket.ts'
import { addSessionRoutes } from './sessions.ts'
import { addTranscriptRoute } from './transcript.ts'

export default fp(
  async (app) => {
    addSessionRoutes(app)
    addSessionSocket(app)
    addListSocket(app)
    addTranscriptRoute(app)
    await app.register(blobRoutes)
  },
  { name: 'session-routes', dependencies: ['access', 'session-lifecycle', 'replay-chunking'] },
)
