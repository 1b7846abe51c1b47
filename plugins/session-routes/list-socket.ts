import type { FastifyInstance } from 'fastify'
import { ListFrame } from '../../schemas/frames.ts'
import { ListSocketQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { responses, typed } from '../requests/index.ts'
import { frame, upgradeRequired, type Peer } from '../sockets/index.ts'
import type { OpenItems } from '../../lib/pins.ts'
import { toJson } from '../../lib/text.ts'

const MAX_WAITING_SENT = 20
/** A third of a second of a slow link, on which the list comes next. */
const MAX_REQUEST_BYTES = 16 * 1024

export function addListSocket(app: FastifyInstance) {
  const peers = new Set<Peer>()
  /** The sessions whose open requests a client was sent. */
  const toldRequests = new WeakMap<Peer, Set<string>>()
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

  // One of several requests can be settled with no change to the session's state.
  app.lifecycle.on('changed', ({ session: { id }, events }) => {
    if (!events.some(({ type }) => type === 'approval_resolved')) return
    changes++
    for (const peer of peers)
      if (toldRequests.get(peer)?.delete(id)) peer.send({ type: 'open_requests', id, events: [] })
  })

  /** The open requests of those sessions whose requests are whole and fit, by session. */
  async function smallRequests(waiting: Session[]) {
    const found = new Map<string, string>()
    let room = MAX_REQUEST_BYTES
    // Only for its own sessions does this server learn at once that a request is settled.
    for (const { id } of waiting.filter((session) => app.directory.isOwn(session.id))) {
      const { work } = await app.storage.sessions.get<OpenItems>(id)
      const events = await Promise.all(work.approvals.map(({ pos }) => app.directory.log.event(id, pos)))
      const json = toJson({ type: 'open_requests', id, events })
      const bytes = Buffer.byteLength(json)
      if (bytes > room || !events.every((event) => event && !event.full)) continue
      found.set(id, json)
      room -= bytes
    }
    return found
  }

  /** On a slow link, these show a round trip or two sooner than they would. Nothing is lost if they are left out. */
  async function sendWaiting(peer: Peer, withRequests?: boolean) {
    const before = changes
    const { sessions } = await app.directory.list({ limit: MAX_WAITING_SENT })
    const waiting = sessions.filter(({ status }) => status === 'waiting')
    const requests = await smallRequests(withRequests ? waiting : [])
    // What was read could be older than a change that has been sent since.
    if (changes !== before || waiting.length === 0) return
    toldRequests.set(peer, new Set(requests.keys()))
    peer.write(frame([...waiting.map((session) => toJson({ type: 'session_state', session })), ...requests.values()]))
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
      if (request.query.waiting) sendWaiting(peer, request.query.requests).catch((error) => request.log.warn(error))
    },
  })
}
