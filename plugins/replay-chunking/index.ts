import fp from 'fastify-plugin'
import type { AttachQuery } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { logSeenBy } from '../shares/index.ts'
import { frame, type Peer } from '../sockets/index.ts'
import { EnvelopeCache } from './chunker.ts'
import { PassiveSources, RedactedSource, type SessionSource } from './sources.ts'
import { Subscriber } from './subscriber.ts'

export type { SessionSource } from './sources.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** Sends a socket the session's replay and all that follows, redacted if it is a viewer's. */
    subscribe(live: SessionSource, peer: Peer, query: AttachQuery): void
    /** The same for one of this machine's sessions, which is neither loaded for the socket nor kept in memory. */
    subscribePassively(id: string, peer: Peer, query: AttachQuery): Promise<void>
  }
}

/** A session's subscribers share one watcher, so that each update is framed once for all of them. */
function watchForAll(live: SessionSource) {
  const subscribers = new Set<Subscriber>()
  const unwatch = live.watch({
    update(messages, before) {
      if (messages.length === 0) return
      const frames = frame(messages)
      for (const subscriber of subscribers) subscriber.deliver(frames, before)
    },
    deleted() {
      for (const { peer } of subscribers) peer.close(CLOSE_CODES.sessionDeleted, 'The session was deleted')
    },
  })
  return { live, subscribers, unwatch }
}

/** Viewers and the owner's devices share nothing: no frames, and no cached envelope. */
const newSide = () => ({
  audiences: new Map<SessionSource, ReturnType<typeof watchForAll>>(),
  envelopes: new EnvelopeCache(),
})

export default fp(
  async (app) => {
    const [owners, viewers] = [newSide(), newSide()]
    const passiveSources = new PassiveSources(app)

    app.decorate('subscribe', (source: SessionSource, peer: Peer, query: AttachQuery) => {
      if (!peer.open) return
      const isViewer = peer.credential.scope === 'share'
      const { audiences, envelopes } = isViewer ? viewers : owners
      const audience = audiences.get(source) ?? watchForAll(isViewer ? new RedactedSource(source) : source)
      const log = logSeenBy(peer.credential, app.storage.log)
      const subscriber = new Subscriber({ log, envelopes, logger: app.log }, audience.live, peer, query)
      audiences.set(source, audience)
      audience.subscribers.add(subscriber)
      peer.ws.on('close', () => {
        audience.subscribers.delete(subscriber)
        if (audience.subscribers.size > 0) return
        audiences.delete(source)
        audience.unwatch()
      })
    })

    app.decorate('subscribePassively', (id: string, peer: Peer, query: AttachQuery) =>
      passiveSources.use(id, (source) => app.subscribe(source, peer, query)),
    )
  },
  { name: 'replay-chunking', dependencies: ['transcript-storage', 'session-lifecycle', 'sockets'] },
)
