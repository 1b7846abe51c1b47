import { CloudOff } from 'lucide-preact'
import { useEffect } from 'preact/hooks'
import { listOf, sentences, since } from '../../lib/display/format.ts'
import { t } from '../../lib/i18n/index.ts'
import { errorText } from './language/errors.ts'
import { HOME, pairingCode } from './location.ts'
import { checkForUpdate } from './offline/install.ts'
import type { Server } from './server.ts'
import { lastUnpaired, nameOf, servers, wakeServers } from './servers.ts'
import { waitingSessions } from './sessions/session-list.tsx'
import { useLoad, useNow } from './ui/async.ts'
import { waitingElsewhere } from './ui/screen.tsx'
import { viewOf } from './ui/store.ts'
import { toast } from './ui/toasts.tsx'

/** Any other problem is one that the user can mend, so it is spelled out. */
const SERVER_DOWN = ['unreachable', 'bad_response']

export const isOffline = (server: Server) => viewOf(server.sessions).connection === 'offline'

function fixableProblem({ sessions }: Server) {
  const { problem } = viewOf(sessions)
  return problem && !SERVER_DOWN.includes(problem.code) ? errorText(problem) : undefined
}

/** What to say of a server that is offline. */
export function offlineReason(server: Server, now: number) {
  const { lastSeen } = viewOf(server.client)
  return (
    fixableProblem(server) ?? (lastSeen ? t('Last seen {when}', { when: since(lastSeen, now) }) : t('Out of reach'))
  )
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
    const action = { label: t('Devices'), run: () => location.assign(server.link('/settings/devices')) }
    if (!added) return
    const text =
      servers.value.length > 1
        ? t('“{name}” was paired with {machine}.', { name: added.name, machine: nameOf(server) })
        : t('“{name}” was paired.', { name: added.name })
    toast({ text, action })
  }, [added])
  return null
}

function useUnpairedToast() {
  const gone = lastUnpaired.value
  useEffect(() => {
    if (!gone || servers.value.every((each) => each === gone)) return
    const { unsent } = viewOf(gone.client)
    const text = sentences(
      t('{machine} is no longer paired, and this device’s copy is erased.', { machine: nameOf(gone) }),
      unsent &&
        t('Pair it again to send {count, plural, one {# waiting message} other {# waiting messages}}.', {
          count: unsent,
        }),
    )
    toast({ text, sticky: true })
  }, [gone])
}

/** Says when something is held up. A machine that merely sleeps is noted in the list instead. */
export function OfflineBanner({ inUse, sessionId }: { inUse?: Server; sessionId: string }) {
  const all = servers.value
  const unsent = all.reduce((sum, { client }) => sum + viewOf(client).unsent, 0)
  const now = useNow(30_000)
  useUnpairedToast()

  const waiting = waitingSessions()
  const elsewhere = waiting.some(({ session }) => session.id !== sessionId)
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
    everything ? t('Offline') : t('{machines} offline', { machines: listOf(missed.map(nameOf)) }),
    unsent > 0 && t('{count, plural, one {# message} other {# messages}} unsent', { count: unsent }),
    missed.length === 1 && (unsent ? fixableProblem(missed[0]!) : offlineReason(missed[0]!, now)),
  ]
  return (
    <aside class="banner" aria-label={t('Connection')}>
      <CloudOff />
      <span role="status">{parts.filter(Boolean).join(' · ')}</span>
      <button class="link" onClick={wakeServers}>
        {t('Retry')}
      </button>
    </aside>
  )
}
