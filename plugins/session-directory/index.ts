import fp from 'fastify-plugin'
import { Directory } from './directory.ts'

export type { FeedWatcher, OtherSessions, SessionFeed } from './other-sessions.ts'

declare module 'fastify' {
  interface FastifyInstance {
    directory: Directory
  }
}

export default fp(
  async (app) => {
    app.decorate('directory', new Directory(app.storage, app.lifecycle))
  },
  { name: 'session-directory', dependencies: ['transcript-storage', 'session-lifecycle'] },
)
