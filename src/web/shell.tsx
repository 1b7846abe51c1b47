import { CloudOff } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useEffect, useErrorBoundary } from 'preact/hooks'
import { pairingCode, place } from './location.ts'
import { checkForUpdate } from './offline/updates.ts'
import { route } from './routes.tsx'
import type { Server } from './server.ts'
import { Sidebar } from './sessions/sidebar.tsx'
import { explain, useLoad } from './ui/async.ts'
import { count } from './ui/format.ts'
import { Screen } from './ui/screen.tsx'
import { Failure } from './ui/states.tsx'
import { useCell, useView } from './ui/store.ts'
import { toast } from './ui/toasts.tsx'

/** Any other problem is one that the user can mend, so it is spelled out. */
const SERVER_DOWN = ['unreachable', 'bad_response']

function useWakeUps({ client }: Server) {
  useEffect(() => {
    const wake = () => document.hidden || client.wake()
    const events = ['visibilitychange', 'online']
    for (const name of events) addEventListener(name, wake)
    return () => events.forEach((name) => removeEventListener(name, wake))
  }, [client])
}

/** Keeps the link to a server in good order, and says so when it is not. */
function Connection({ server }: { server: Server }) {
  const { connection, problem, live, sessions } = useView(server.sessions)
  const { unsent, addedDevices } = useView(server.client)
  useWakeUps(server)

  // A server that is back may have been upgraded.
  useLoad(() => {
    if (!live) return
    checkForUpdate()
    return server.refreshInfo()
  }, [live])

  // A device whose token works has no use for a pairing link.
  const code = useCell(pairingCode)
  useEffect(() => {
    if (live && code) pairingCode.set(undefined)
  }, [live, code])

  const added = addedDevices.at(-1)
  useEffect(() => {
    const action = { label: 'Devices', run: () => location.assign(server.link('/settings/devices')) }
    if (added) toast({ text: `“${added.name}” was paired.`, action })
  }, [added])

  const waiting = sessions.filter(({ status }) => status === 'waiting').length
  useEffect(() => void (document.title = waiting ? `(${waiting}) Holdfast` : 'Holdfast'), [waiting])

  if (connection !== 'offline') return null
  return (
    <aside class="banner" aria-label="Connection">
      <CloudOff />
      <span role="status">
        {problem && !SERVER_DOWN.includes(problem.code) ? problem.message : 'Offline'}
        {unsent > 0 && ` · ${count(unsent, 'message')} unsent`}
      </span>
      <button class="link" onClick={() => server.client.wake()}>
        Retry now
      </button>
    </aside>
  )
}

function Boundary({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((caught) => console.error(caught))
  if (!error) return <>{children}</>
  return (
    <Screen title="Something went wrong">
      <Failure message={explain(error)} retry={() => location.reload()} />
    </Screen>
  )
}

export function Shell({ server }: { server: Server }) {
  const { View, path, id, query } = route(useCell(place))
  useCell(server.info)
  return (
    <>
      <Connection server={server} />
      <div class={path === '/' ? 'panes at-home' : 'panes'}>
        <Sidebar server={server} current={id} />
        <main class="pane">
          {/* The key gives each session a screen of its own, so nothing of one can show in another. */}
          <Boundary key={path}>
            <View server={server} id={id} query={query} />
          </Boundary>
        </main>
      </div>
    </>
  )
}
