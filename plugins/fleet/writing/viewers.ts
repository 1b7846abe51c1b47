// A link works through every member, so its owner must hear of the viewers on all of them.
import type { FastifyInstance } from 'fastify'
import type { ShareViewer } from '../../shares/index.ts'
import type { Parts } from './parts.ts'
import { waitAtMost } from './patience.ts'

const ASK_MS = 2000

export function addViewers({ viewers, sockets }: FastifyInstance, { relay }: Parts) {
  const viewersOn = relay.procedure('viewers', async (sessionId: string) => viewers.here(sessionId))
  const announceOn = relay.procedure('shares-changed', async (id: string) =>
    sockets.broadcast({ type: 'shares_changed', id }),
  )
  viewers.otherMembers = {
    async list(sessionId) {
      const found: ShareViewer[] = []
      await waitAtMost(
        ASK_MS,
        ...relay.present.map(async (member) => found.push(...(await viewersOn(member, sessionId)))),
      )
      return found
    },
    announce: (sessionId) => void Promise.allSettled(relay.present.map((member) => announceOn(member, sessionId))),
  }
}
