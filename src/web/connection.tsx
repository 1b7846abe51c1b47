import { CloudOff } from 'lucide-preact'
import { useEffect } from 'preact/hooks'
import { count, since } from '../../lib/display/format.ts'
import { HOME, pairingCode } from './location.ts'
import { checkForUpdate } from './offline/install.ts'
import type { Server } from './server.ts'
import { lastUnpaired, nameOf, servers, wakeServers } from './servers.ts'
import { useLoad, useNow } from './ui/async.ts'
import { waitingElsewhere } from './ui/screen.tsx'
import { viewOf } from './ui/store.ts'
import { toast } from './ui/toasts.tsx'

/** Any other problem is one that the user can mend, so it is spelled out. */
const SERVER_DOWN = ['unreachable', 'bad_response']

export const isOffline = (server: Server) => viewOf(server.sessions).connection === 'offline'

function fixableProblem({ sessions }: Server) {
  const { problem } = viewOf(sessions)
  return problem && !SERVER_DOWN.includes(problem.code) ? problem.message : undefined
}

/** What to say of a server that is offline. */
export function offlineReason(server: Server, now: number) {
  const { lastSeen } = viewOf(server.client)
  return fixableProblem(server) ?? (lastSeen ? `Last seen ${since(lastSeen, now)}` : 'Out of reach')
}

/** The effects of one server's connection and device changes. It renders nothing. */
export function Upkeep({ server }: { server: Server }) {
  const { live } = viewOf(server.sessions)
  const home = server.url === HOME

  // A server that is back may have been upgraded.
  useLoad(() => {
    if (!live) return
    if (home) checkForUpdate()
    return server.refreshInfo()
  }, [live])

  // A device whose token works has no use for a pairing link.
  const code = pairingCode.value
  useEffect(() => {
    if (home && live && code) pairingCode.value = undefined
  }, [live, code])

  const added = viewOf(server.client).addedDevices.at(-1)
  useEffect(() => {
    const action = { label: 'Devices', run: () => location.assign(server.link('/settings/devices')) }
    const where = servers.value.length > 1 ? ` with ${nameOf(server)}` : ''
    if (added) toast({ text: `“${added.name}” was paired${where}.`, action })
  }, [added])
  return null
}

function useUnpairedToast() {
  const gone = lastUnpaired.value
  useEffect(() => {
    if (!gone || servers.value.every((each) => each === gone)) return
    const { unsent } = viewOf(gone.client)
    const waiting = unsent ? ` Pair it again to send ${count(unsent, 'waiting message')}.` : ''
    toast({ text: `${nameOf(gone)} is no longer paired, and this device’s copy is erased.${waiting}`, sticky: true })
  }, [gone])
}

/** Says when something is held up. A machine that merely sleeps is noted in the list instead. */
export function OfflineBanner({ inUse, sessionId }: { inUse?: Server; sessionId: string }) {
  const all = servers.value
  const lists = all.map(({ sessions }) => viewOf(sessions))
  const unsent = all.reduce((sum, { client }) => sum + viewOf(client).unsent, 0)
  const now = useNow(30_000)
  useUnpairedToast()

  const waiting = lists.flatMap(({ sessions }) => sessions).filter(({ status }) => status === 'waiting')
  const elsewhere = waiting.some(({ id }) => id !== sessionId)
  useEffect(
    () => void (document.title = waiting.length ? `(${waiting.length}) Holdfast` : 'Holdfast'),
    [waiting.length],
  )
  useEffect(() => void (waitingElsewhere.value = elsewhere), [elsewhere])

  const offline = all.filter(isOffline)
  const everything = offline.length === all.length
  const missed = offline.filter((server) => everything || server === inUse || viewOf(server.client).unsent > 0)
  if (!missed.length) return null
  const parts = [
    everything ? 'Offline' : `${missed.map(nameOf).join(', ')} offline`,
    unsent > 0 && `${count(unsent, 'message')} unsent`,
    missed.length === 1 && (unsent ? fixableProblem(missed[0]!) : offlineReason(missed[0]!, now)),
  ]
  return (
    <aside class="banner" aria-label="Connection">
      <CloudOff />
      <span role="status">{parts.filter(Boolean).join(' · ')}</span>
      <button class="link" onClick={wakeServers}>
        Retry
      </button>
    </aside>
  )
}
