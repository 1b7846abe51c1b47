import fp from 'fastify-plugin'
import type { AttachQuery } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import type { SessionFeed } from '../session-directory/index.ts'
import { logSeenBy } from '../shares/index.ts'
import { frame, type Peer } from '../sockets/index.ts'
import { EnvelopeCache } from './chunker.ts'
import { PassiveFeeds, RedactedFeed } from './feeds.ts'
import { Subscriber } from './subscriber.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** Sends a socket the session's replay and all that follows, redacted if it is a viewer's. */
    subscribe(live: SessionFeed, peer: Peer, query: AttachQuery): void
    /** The same for one of this machine's sessions, which is neither loaded for the socket nor kept in memory. */
    subscribePassively(id: string, peer: Peer, query: AttachQuery): Promise<void>
  }
}

/** A session's subscribers share one watcher, so that each update is framed once for all of them. */
function watchForAll(live: SessionFeed) {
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
    replaced() {
      for (const { peer } of subscribers) peer.close(CLOSE_CODES.goingAway, 'Attach again')
    },
  })
  return { live, subscribers, unwatch }
}

/** Viewers and the owner's devices share nothing: no frames, and no cached envelope. */
const newSide = () => ({
  audiences: new Map<SessionFeed, ReturnType<typeof watchForAll>>(),
  envelopes: new EnvelopeCache(),
})

export default fp(
  async (app) => {
    const [owners, viewers] = [newSide(), newSide()]
    const passiveFeeds = new PassiveFeeds(app)

    app.decorate('subscribe', (feed: SessionFeed, peer: Peer, query: AttachQuery) => {
      if (!peer.open) return
      const isViewer = peer.credential.scope === 'share'
      const { audiences, envelopes } = isViewer ? viewers : owners
      const audience = audiences.get(feed) ?? watchForAll(isViewer ? new RedactedFeed(feed) : feed)
      const log = logSeenBy(peer.credential, app.directory.log)
      const subscriber = new Subscriber({ log, envelopes, logger: app.log }, audience.live, peer, query)
      audiences.set(feed, audience)
      audience.subscribers.add(subscriber)
      peer.ws.on('close', () => {
        audience.subscribers.delete(subscriber)
        if (audience.subscribers.size > 0) return
        audiences.delete(feed)
        audience.unwatch()
      })
    })

    app.decorate('subscribePassively', (id: string, peer: Peer, query: AttachQuery) =>
      passiveFeeds.use(id, (feed) => app.subscribe(feed, peer, query)),
    )
  },
  { name: 'replay-chunking', dependencies: ['transcript-storage', 'session-directory', 'sockets'] },
)
