// A session's owner alone notifies for it. So it is told who is looking, and is lent the other members' --notify-url.
import type { FastifyInstance } from 'fastify'
import type { Notification, Presence } from '../../../schemas/notifications.ts'
import { waitAtMost } from '../../../lib/node/wait.ts'
import { TIMED_OUT, UNREACHABLE } from '../../notifications/index.ts'
import type { WritingDeps } from './deps.ts'

const PRESENCE_MS = 2000

export async function addNotifying(app: FastifyInstance, { fleet, relay }: WritingDeps) {
  const { posters, notifyUrlHash, report } = app.notifications

  // Every member is told, since a page that turns to one machine's session has left another's.
  const reportTo = relay.procedure('presence', ({ device, presence }: { device: string; presence: Presence }) =>
    report(device, presence),
  )
  app.addHook<{ Body: Presence }>('preHandler', async ({ routeOptions, device, body: presence }) => {
    if (routeOptions.url !== '/v1/presence') return
    await waitAtMost(PRESENCE_MS, ...relay.reachable.map((member) => reportTo(member, { device: device.id, presence })))
  })

  // The address itself stays with its member: it may be a secret, or lead to that machine's own network.
  fleet.describe(() => ({ notifyUrlHash }))
  const postFrom = relay.procedure('notify', async (notification: Notification) => posters.own?.(notification))
  const posterFor = (hash: string) => async (notification: Notification) => {
    const member = relay.reachable.find(({ info }) => info.notifyUrlHash === hash)
    return (member && (await postFrom(member, notification).catch(() => TIMED_OUT))) ?? UNREACHABLE
  }

  // They are stored, since what happened while no server ran is notified before this one has joined.
  const stored = app.storage.keyValues<string[]>('server')
  let hashes = (await stored.get('borrowed-notify-urls')) ?? []
  fleet.listen('members', () => {
    const others = fleet.members.filter(({ id, retired }) => id !== fleet.id && !retired)
    const now = others.flatMap(({ info }) => info.notifyUrlHash ?? [])
    if (now.join() !== hashes.join()) stored.set('borrowed-notify-urls', (hashes = now)).catch(fleet.report)
  })
  posters.borrowed = () =>
    new Map(hashes.filter((hash) => hash !== notifyUrlHash).map((hash) => [hash, posterFor(hash)]))
}
