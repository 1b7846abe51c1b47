import { ServerOff } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useEffect, useErrorBoundary } from 'preact/hooks'
import { messageOf } from '../../lib/text.ts'
import { OfflineBanner, Upkeep } from './connection.tsx'
import { HOME, pairingCode, hashPath, redirect } from './location.ts'
import { RefusalsBanner } from './outbox/refusals-banner.tsx'
import { wide } from './review/wide.ts'
import { route } from './routes.tsx'
import type { Server } from './server.ts'
import { serverAt, servers } from './servers.ts'
import { Sidebar } from './sessions/sidebar.tsx'
import { Screen } from './ui/screen.tsx'
import { Empty, Failure } from './ui/states.tsx'

const pairingLink = (from: Server, address: string) => from.link(`/settings/add?${new URLSearchParams({ address })}`)

const NotPaired = ({ url, link }: { url: string; link: string }) => (
  <Screen title="Not paired">
    <Empty icon={ServerOff} title="This is on another server">
      <p>This device is not paired with {url}.</p>
      <a class="button" href={link}>
        Add the server
      </a>
    </Empty>
  </Screen>
)

function Boundary({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((caught) => console.error(caught))
  if (!error) return <>{children}</>
  return (
    <Screen title="Something went wrong">
      <Failure message={messageOf(error)} retry={() => location.reload()} />
    </Screen>
  )
}

export function Shell() {
  const all = servers.value
  const first = all[0]!
  const asked = route(hashPath.value)
  // With room for both, these screens open beside their conversation, which stays as it is.
  const Side = wide.value && /^\/s\/[^/]+\/(changes|file)$/.test(asked.path) ? asked.View : undefined
  const { View, url, path, id, query } = Side ? route(hashPath.value.replace(/\/(changes|file)(\?.*)?$/s, '')) : asked
  const server = path === '/' ? first : serverAt(url)

  const invited = !!pairingCode.value && first.url !== HOME
  useEffect(() => {
    if (invited) redirect(pairingLink(first, HOME))
  }, [invited])

  return (
    <>
      {all.map((each) => (
        <Upkeep key={each.url} server={each} />
      ))}
      <OfflineBanner inUse={path === '/' ? undefined : server} sessionId={id} />
      <RefusalsBanner />
      <div class={path === '/' ? 'panes at-home' : Side ? 'panes with-side' : 'panes'}>
        <Sidebar server={first} current={id && server?.link(`/s/${id}`)} />
        <main class="pane">
          {/* The key gives each session a screen of its own, so nothing of one can show in another. */}
          <Boundary key={`${server?.url} ${path}`}>
            {server ? (
              <View server={server} id={id} query={query} />
            ) : (
              <NotPaired url={url} link={pairingLink(first, url)} />
            )}
          </Boundary>
        </main>
        {Side && server && (
          <aside class="pane side" aria-label="Review">
            <Boundary key={`${server.url} ${asked.path}`}>
              <Side server={server} id={id} query={asked.query} />
            </Boundary>
          </aside>
        )}
      </div>
    </>
  )
}
