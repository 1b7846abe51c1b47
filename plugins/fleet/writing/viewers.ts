// A link works through every member, so its owner must hear of the viewers on all of them.
import type { FastifyInstance } from 'fastify'
import { waitAtMost } from '../../../lib/node/wait.ts'
import type { ShareViewer } from '../../shares/index.ts'
import type { WritingDeps } from './deps.ts'

const ASK_MS = 2000

export function addViewers({ viewers, sockets }: FastifyInstance, { relay }: WritingDeps) {
  const viewersOn = relay.procedure('viewers', async (sessionId: string) => viewers.here(sessionId))
  const announceOn = relay.procedure('shares-changed', async (id: string) =>
    sockets.broadcast({ type: 'shares_changed', id }),
  )
  viewers.otherMembers = {
    async list(sessionId) {
      const found: ShareViewer[] = []
      await waitAtMost(
        ASK_MS,
        ...relay.reachable.map(async (member) => found.push(...(await viewersOn(member, sessionId)))),
      )
      return found
    },
    announce: (sessionId) => void Promise.allSettled(relay.reachable.map((member) => announceOn(member, sessionId))),
  }
}
