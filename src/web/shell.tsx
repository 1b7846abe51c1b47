import { ServerOff } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useEffect, useErrorBoundary } from 'preact/hooks'
import { t } from '../../lib/i18n/index.ts'
import { Chat } from './chat/session-screen.tsx'
import { OfflineBanner, Upkeep } from './connection.tsx'
import { errorText } from './language/errors.ts'
import { Desk } from './desk/start.tsx'
import { HOME, pairingCode, hashPath, redirect } from './location.ts'
import { isAppOnDevice } from './offline/install.ts'
import { RefusalsBanner } from './outbox/refusals-banner.tsx'
import { wide } from './review/wide.ts'
import { route } from './routes.tsx'
import type { Server } from './server.ts'
import { serverAt, servers } from './servers.ts'
import { answering } from './sessions/inbox.ts'
import { waitingSessions } from './sessions/session-list.tsx'
import { Sidebar } from './sessions/sidebar.tsx'
import { useAfter } from './ui/async.ts'
import { lazy } from './ui/lazy.tsx'
import { Screen } from './ui/screen.tsx'
import { Empty, Failure } from './ui/states.tsx'
import { viewOf } from './ui/store.ts'

/** For so long, what the list still needs has the link to itself. */
const QUIET_MS = 1000

const Attention = lazy(() => import('./sessions/attention.tsx'))
const AnswerSheet = lazy(() => import('./sessions/answer-sheet.tsx'))

/** Its code is fetched as soon as the list has a card, so that the first tap does not wait for it. */
const Answers = ({ atList }: { atList: boolean }) =>
  answering.value || (atList && waitingSessions().length > 0) ? <AnswerSheet /> : null

/**
 * Fetches the code of conversations and cards, so that they open at once, even if the link drops. If it is not on the
 * device yet, the list comes first.
 */
function CodeAhead() {
  const listed = servers.value.some(({ sessions }) => viewOf(sessions).live)
  const due = useAfter(listed, QUIET_MS) || isAppOnDevice()
  useEffect(() => {
    if (due) for (const part of [Chat, AnswerSheet]) void part.preload()
  }, [due])
  return null
}

const pairingLink = (from: Server, address: string) => from.link(`/settings/add?${new URLSearchParams({ address })}`)

const NotPaired = ({ url, link }: { url: string; link: string }) => (
  <Screen title={t('Not paired')}>
    <Empty icon={ServerOff} title={t('This is on another server')}>
      <p>{t('This device is not paired with {url}.', { url })}</p>
      <a class="button" href={link}>
        {t('Add the server')}
      </a>
    </Empty>
  </Screen>
)

function Boundary({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((caught) => console.error(caught))
  if (!error) return <>{children}</>
  return (
    <Screen title={t('Something went wrong')}>
      <Failure message={errorText(error)} retry={() => location.reload()} />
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
      <Desk server={server ?? first} id={id} />
      {server && id && <Attention server={server} id={id} />}
      <CodeAhead />
      <Answers atList={path === '/'} />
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
          <aside class="pane side" aria-label={t('Review')}>
            <Boundary key={`${server.url} ${asked.path}`}>
              <Side server={server} id={id} query={asked.query} />
            </Boundary>
          </aside>
        )}
      </div>
    </>
  )
}
