// Who is watching, and the limits that keep viewers from costing the owner anything.
import type { FastifyInstance, FastifyRequest } from 'fastify'
import type { Viewer } from '../../schemas/shares.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { Refusal } from '../../lib/refusal.ts'
import { oneLine } from '../../lib/text.ts'
import type { Peer } from '../sockets/index.ts'
import { pace } from './pace.ts'

const MAX_VIEWERS_OF_SESSION = 20
const MAX_VIEWERS = 100
const MAX_REQUESTS_OF_SHARE = 64
/** A viewer has nothing to say. This leaves room for a library's pings, and a mistaken command. */
const MAX_FRAMES_A_MINUTE = 60

/** Makes each of a viewer's requests and upgrades wait its turn, and refuses those past the limit. */
export function paceRequests(app: FastifyInstance) {
  const underWay = new Map<string, number>()
  function count(tokenHash: string, change: number) {
    const total = (underWay.get(tokenHash) ?? 0) + change
    if (total > 0) underWay.set(tokenHash, total)
    else underWay.delete(tokenHash)
  }

  app.addHook('onRequest', (request, reply, done) => {
    // An open route has no credential.
    if (request.credential?.scope !== 'share') return done()
    const { tokenHash } = request.credential
    if ((underWay.get(tokenHash) ?? 0) >= MAX_REQUESTS_OF_SHARE) {
      const message = `A shared link has at most ${MAX_REQUESTS_OF_SHARE} requests under way. Try again in a moment.`
      return done(new Refusal(429, 'too_many_requests', message, { retry: true }))
    }
    count(tokenHash, 1)
    void pace().then(() => {
      // An upgrade's response never closes, and nor does one whose client has left already.
      if (request.ws || request.raw.socket.destroyed) count(tokenHash, -1)
      else reply.raw.once('close', () => count(tokenHash, -1))
      done()
    })
  })
}

function cutOffIfNoisy({ ws }: Peer) {
  let [frames, since] = [0, performance.now()]
  function heard() {
    if (performance.now() - since > 60_000) [frames, since] = [0, performance.now()]
    if (++frames > MAX_FRAMES_A_MINUTE) ws.terminate()
  }
  ws.on('message', heard).on('ping', heard).on('pong', heard)
}

export interface ShareViewer {
  shareId: string
  viewer: Viewer
}

export class Viewers {
  /** Set in a fleet. `announce` has the other members tell their devices that a session's shares have changed. */
  otherMembers?: { list(sessionId: string): Promise<ShareViewer[]>; announce(sessionId: string): void }
  readonly #watching = new Map<Peer, Viewer>()
  readonly #changed: (sessionId: string) => void

  constructor(changed: (sessionId: string) => void) {
    this.#changed = changed
  }

  /** Counts a viewer in until its socket closes. If there is no room, it closes the socket and returns false. */
  admit(peer: Peer, { ip, headers }: FastifyRequest): boolean {
    const { sessionId = '' } = peer.credential
    cutOffIfNoisy(peer)
    if (this.here(sessionId).length >= MAX_VIEWERS_OF_SESSION || this.#watching.size >= MAX_VIEWERS) {
      peer.close(CLOSE_CODES.tooManyViewers, 'Too many people are watching. Try again later.')
      return false
    }
    const userAgent = oneLine(headers['user-agent'] ?? '', 300) || undefined
    this.#watching.set(peer, { since: Date.now(), address: ip, userAgent })
    this.#changed(sessionId)
    peer.ws.on('close', () => {
      this.#watching.delete(peer)
      this.#changed(sessionId)
    })
    return true
  }

  /** A session's viewers on this server. */
  here(sessionId: string): ShareViewer[] {
    return [...this.#watching].flatMap(([{ credential }, viewer]) =>
      credential.sessionId === sessionId ? { shareId: credential.device.id, viewer } : [],
    )
  }

  async everywhere(sessionId: string) {
    return [...this.here(sessionId), ...((await this.otherMembers?.list(sessionId)) ?? [])]
  }
}
