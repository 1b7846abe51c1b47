import type { FastifyInstance } from 'fastify'
import { ListFrame } from '../../schemas/frames.ts'
import { ListSocketQuery } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { responses, typed } from '../requests/index.ts'
import { frame, upgradeRequired, type Peer } from '../sockets/index.ts'
import { toJson } from '../../lib/text.ts'

const MAX_WAITING_SENT = 20

export function addListSocket(app: FastifyInstance) {
  const peers = new Set<Peer>()
  let changes = 0

  /** Nothing is kept for a client that falls behind: it reconnects and fetches the list. */
  function tell(change: ListFrame) {
    changes++
    if (peers.size === 0) return
    const frames = frame([toJson(change)])
    for (const peer of peers) {
      if (peer.full && peers.delete(peer)) peer.close(CLOSE_CODES.tooSlow, 'Reconnect and fetch the list again')
      else peer.write(frames)
    }
  }
  app.directory.on('changed', (session) => tell({ type: 'session_state', session }))
  app.directory.on('deleted', (id) => tell({ type: 'session_deleted', id }))

  /** On a slow link, these show a round trip or two before the list does. Nothing is lost if they are left out. */
  async function sendWaiting(peer: Peer) {
    const before = changes
    const { sessions } = await app.directory.list({ limit: MAX_WAITING_SENT })
    const waiting = sessions.filter(({ status }) => status === 'waiting')
    // What was read could be older than a change that has been sent since.
    if (changes === before && waiting.length > 0)
      peer.write(frame(waiting.map((session) => toJson({ type: 'session_state', session }))))
  }

  typed(app).route({
    method: 'GET',
    url: '/v1/socket',
    config: { needs: 'read' },
    schema: {
      tags: ['Sessions'],
      operationId: 'watchSessions',
      summary: 'Follow changes to the list. Open it first, then fetch the list',
      querystring: ListSocketQuery,
      response: responses({ 101: ListFrame }),
    },
    handler: upgradeRequired,
    wsHandler(ws, request) {
      const peer = app.sockets.accept(ws, request)
      peers.add(peer)
      ws.on('close', () => peers.delete(peer))
      if (request.query.waiting) sendWaiting(peer).catch((error) => request.log.warn(error))
    },
  })
}
