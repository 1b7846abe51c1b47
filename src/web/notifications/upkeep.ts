import { computed } from '@preact/signals'
import { stateOf } from '../../../lib/session-state.ts'
import type { Notification as Push, Session } from '../../client/index.ts'
import { speaksForFleet } from '../fleet/same-fleet.ts'
import type { Server } from '../server.ts'
import { servers } from '../servers.ts'
import type { ToWorker } from '../worker/messages.ts'
import { lookedAt } from './presence.ts'
import { isOn, scopeOf, setOn, subscribe, unsubscribe, workerOf } from './subscription.ts'

const warn = (error: unknown) => console.warn('Notifications may be out of date.', error)

let counted = ''

function updateBadge() {
  const waitingAt = ({ sessions: { view } }: Server) =>
    view.live ? view.sessions.filter((session) => stateOf(session) === 'waiting').length : null
  const message: ToWorker = {
    waiting: Object.fromEntries(servers.value.map((at) => [scopeOf(at), speaksForFleet(at) ? waitingAt(at) : 0])),
  }
  if (counted === (counted = JSON.stringify(message))) return
  navigator.serviceWorker.ready.then(({ active }) => active?.postMessage(message)).catch(warn)
}

function withdraw(server: Server, stale: (push: Push) => boolean) {
  if (!isOn()) return
  workerOf(server)
    .then(async (worker) => {
      for (const shown of (await worker?.getNotifications()) ?? []) if (stale(shown.data)) shown.close()
    })
    .catch(warn)
}

/** The card has been answered, or the next turn has begun, on whatever device. */
const dealtWith = ({ kind, pos = 0 }: Push, { head, status, running }: Session) =>
  head >= pos && (kind === 'needs_you' ? status !== 'waiting' : running)

function follow(server: Server) {
  /** The list as it last was, while it is live. */
  let before: Session[] | undefined
  function keepSubscription() {
    if (before && isOn()) (speaks.value ? subscribe : unsubscribe)(server).catch(warn)
  }
  // A server can join a fleet, and the one that spoke for it can be unpaired.
  const speaks = computed(() => speaksForFleet(server))
  speaks.subscribe(() => servers.value.includes(server) && keepSubscription())
  function update() {
    const { live, sessions } = server.sessions.view
    const earlier = before
    before = live ? sessions : undefined
    updateBadge()
    if (!live) return
    if (!earlier) keepSubscription()

    const now = new Map(sessions.map((session) => [session.id, session]))
    const left = earlier?.filter(({ id, status }) => /waiting|idle/.test(status) && now.get(id)?.status !== status)
    if (left?.length === 0) return
    withdraw(server, (push) => {
      const session = now.get(push.sessionId ?? '')
      return session ? dealtWith(push, session) : !!left?.some(({ id }) => id === push.sessionId)
    })
  }
  server.sessions.subscribe(update)
  update()
}

/** Keeps subscriptions, the badge and what is on display in step with the paired servers. */
export function followServers() {
  let known: Server[] = []
  function update() {
    const paired = servers.value
    for (const server of paired) if (!known.includes(server)) follow(server)
    for (const server of known) if (!paired.includes(server)) unsubscribe(server).catch(warn)
    if (paired.length === 0) setOn(false)
    known = paired
    updateBadge()
  }
  servers.subscribe(update)
  lookedAt.subscribe((session) => {
    if (!session) return
    for (const server of known)
      withdraw(server, ({ kind, sessionId }) => sessionId === session.id && kind !== 'needs_you')
  })
}
