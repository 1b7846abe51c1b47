import fp from 'fastify-plugin'
import type { AttachQuery } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import { frame, type Peer } from '../sockets/index.ts'
import { EnvelopeCache } from './chunker.ts'
import { Subscriber } from './subscriber.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** Sends a socket the session's replay and all that follows, and holds the session until the socket closes. */
    subscribe(live: SessionHandle, peer: Peer, query: AttachQuery): void
  }
}

/** A session's subscribers share one watcher, so that each update is framed once for all of them. */
function watchForAll(live: SessionHandle) {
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
  return { subscribers, unwatch }
}

export default fp(
  async (app) => {
    const audiences = new Map<SessionHandle, ReturnType<typeof watchForAll>>()
    const source = { log: app.storage.log, envelopes: new EnvelopeCache(), logger: app.log }

    app.decorate('subscribe', (live: SessionHandle, peer: Peer, query: AttachQuery) => {
      if (!peer.open) return
      const audience = audiences.get(live) ?? watchForAll(live)
      const subscriber = new Subscriber(source, live, peer, query)
      audiences.set(live, audience)
      audience.subscribers.add(subscriber)
      peer.ws.on('close', () => {
        audience.subscribers.delete(subscriber)
        if (audience.subscribers.size > 0) return
        audiences.delete(live)
        audience.unwatch()
      })
    })
  },
  { name: 'replay-chunking', dependencies: ['transcript-storage', 'session-lifecycle', 'sockets'] },
)
