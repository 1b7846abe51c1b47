import { CloudOff, ListFilter } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { inInbox, stateOf, type SessionState } from '../../../lib/session-state.ts'
import { compareSessions, type Session, type SessionWatcher } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import type { Server } from '../server.ts'
import { nameIfSeveral, nameOf, servers } from '../servers.ts'
import { useAction } from '../ui/async.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

export interface Filter {
  state?: SessionState
  archived?: boolean
  folder?: string
  /** The `key` of one of `machinesOf`. */
  machine?: string
}

export interface ListedSession {
  server: Server
  session: Session
  /** Its link, which also tells it from any session of another server. */
  href: string
}

export const isFiltered = (filter: Filter) => Object.values(filter).some(Boolean)

/** The machines whose sessions a server lists: its own, or every member of its fleet. */
export function machinesOf(server: Server): { key: string; name: string }[] {
  const fleet = server.info.value?.fleet
  if (!fleet) return [{ key: server.url, name: nameOf(server) }]
  return fleet.members.map(({ name }) => ({ key: `${fleet.id} ${name}`, name }))
}

/** The name of a session's machine, where there are several to tell apart. */
export function machineName({ server, session }: Omit<ListedSession, 'href'>) {
  return (server.info.value?.fleet?.members.length ?? 0) > 1 || session.away ? session.machine : nameIfSeveral(server)
}

/** The servers of a fleet list the same sessions. Each is taken from one that answers, and if possible from its own. */
function merge(sources: { server: Server; watcher: SessionWatcher }[]) {
  const best = new Map<string, { listed: ListedSession; score: number }>()
  for (const { server, watcher } of sources) {
    const { sessions, live } = viewOf(watcher)
    const { fleet, machine } = server.info.value ?? {}
    for (const session of sessions) {
      const key = `${fleet?.id ?? server.url} ${session.id}`
      const score = 2 * Number(live) + Number(session.machine === machine)
      if (score > (best.get(key)?.score ?? -1))
        best.set(key, { listed: { server, session, href: server.link(`/s/${session.id}`) }, score })
    }
  }
  return [...best.values()].map(({ listed }) => listed)
}

/** Every session that needs the user, whatever the list is filtered by. */
export const waitingSessions = () =>
  merge(servers.value.map((server) => ({ server, watcher: server.sessions }))).filter(
    ({ session }) => stateOf(session) === 'waiting',
  )

/** The sessions of every server that pass the filter, in the server's order, and live. */
export function useSessions({ machine, state, archived, folder }: Filter) {
  const all = servers.value
  const having = all.filter((server) => machinesOf(server).some(({ key }) => key === machine))
  const chosen = having.length ? having : all
  const narrowed = archived || folder
  const sources = useMemo(
    () =>
      chosen.map((server) => ({
        server,
        watcher: narrowed ? server.client.watchSessions({ archived, folder, withInbox: !archived }) : server.sessions,
      })),
    [all, chosen.map(({ url }) => url).join(), archived, folder],
  )
  useLayoutEffect(() => () => narrowed && sources.forEach(({ watcher }) => watcher.close()), [sources])
  const views = sources.map(({ watcher }) => viewOf(watcher))

  // Past the end of one server's page, its sessions would be missing from among the others'. The inbox is always whole.
  const [end] = views.flatMap((view) => (view.live && view.end) || []).sort(compareSessions)
  const member = having[0]?.info.value?.fleet && machinesOf(having[0]).find(({ key }) => key === machine)?.name
  const listed = merge(sources)
    .filter(({ session }) => !end || compareSessions(session, end) <= 0 || (!archived && inInbox(session)))
    .filter(({ session }) => (!state || stateOf(session) === state) && (!member || session.machine === member))
    .sort((a, b) => compareSessions(a.session, b.session))

  return {
    listed,
    servers: chosen,
    more: !!end && (!state || state === 'idle'),
    loading: !listed.length && views.some(({ loading }) => loading),
    problem: views.every(({ problem }) => problem) ? views[0]?.problem : undefined,
    loadMore: () => sources.find(({ watcher }) => watcher.view.end === end)?.watcher.loadMore(),
  }
}

interface ListProps {
  of: ReturnType<typeof useSessions>
  /** Shown if there are no sessions. */
  empty: ComponentChildren
  children: ComponentChildren
}

export const NoMatch = ({ onClear }: { onClear: () => void }) => (
  <Empty icon={ListFilter} title={t('No session matches')}>
    <button class="button" onClick={onClear}>
      {t('Clear the filters')}
    </button>
  </Empty>
)

/** A list's rows, or else why it has none. */
export function SessionList({ of: { listed, more, loading, problem, loadMore }, empty, children }: ListProps) {
  const paging = useAction()
  if (loading) return <Loading />
  if (!listed.length && problem) {
    return (
      <Empty icon={CloudOff} title={t('The server is out of reach')}>
        <p>{errorText(problem)}</p>
      </Empty>
    )
  }
  if (!listed.length && !more) return <>{empty}</>
  return (
    <>
      {listed.length > 0 && children}
      <Failure message={paging.error} />
      {more && (
        <div class="list-footer">
          <button class="link" disabled={paging.busy} onClick={() => paging.run(async () => loadMore())}>
            {t('Show more')}
          </button>
        </div>
      )}
    </>
  )
}
