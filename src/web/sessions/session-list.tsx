import { CloudOff, ListFilter } from 'lucide-preact'
import type { ComponentChild, ComponentChildren } from 'preact'
import { useAction } from '../ui/async.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import { compareSessions, type Session, type SessionFilter } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { servers } from '../servers.ts'
import { viewOf } from '../ui/store.ts'

export interface Filter extends SessionFilter {
  /** A server's URL. */
  machine?: string
}

export interface ListedSession {
  server: Server
  session: Session
  /** Its link, which also tells it from any session of another server. */
  href: string
}

export const isFiltered = (filter: Filter) => Object.values(filter).some(Boolean)

/** The sessions of every server that pass the filter, in one order, and live. */
export function useSessions({ machine, ...filter }: Filter) {
  const all = servers.value
  const narrowed = isFiltered(filter)
  const sources = useMemo(() => {
    const chosen = all.filter(({ url }) => url === machine)
    return (chosen.length ? chosen : all).map((server) => ({
      server,
      watcher: narrowed ? server.client.watchSessions(filter) : server.sessions,
    }))
  }, [all, machine, JSON.stringify(filter)])
  useLayoutEffect(() => () => narrowed && sources.forEach(({ watcher }) => watcher.close()), [sources])
  const views = sources.map(({ watcher }) => viewOf(watcher))

  // Past the end of one server's page, its sessions would be missing from among the others'.
  const ends = views.flatMap(({ sessions, more, live }) => (more && live ? sessions.slice(-1) : []))
  const [end] = ends.toSorted(compareSessions)
  const listed = sources
    .flatMap(({ server }, index) =>
      views[index]!.sessions.map((session): ListedSession => ({
        server,
        session,
        href: server.link(`/s/${session.id}`),
      })),
    )
    .filter(({ session }) => !end || compareSessions(session, end) <= 0)
    .sort((a, b) => compareSessions(a.session, b.session))

  return {
    listed,
    servers: sources.map(({ server }) => server),
    more: !!end,
    loading: !listed.length && views.some(({ loading }) => loading),
    problem: views.every(({ problem }) => problem) ? views[0]?.problem : undefined,
    loadMore: () => sources.find(({ watcher }) => watcher.view.sessions.at(-1) === end)?.watcher.loadMore(),
  }
}

interface ListProps {
  of: ReturnType<typeof useSessions>
  class: string
  row: (listed: ListedSession) => ComponentChild
  /** Shown if there are no sessions. */
  children: ComponentChildren
}

export const NoMatch = ({ onClear }: { onClear: () => void }) => (
  <Empty icon={ListFilter} title="No session matches">
    <button class="button" onClick={onClear}>
      Clear the filters
    </button>
  </Empty>
)

/** A list's rows, or else why it has none. */
export function SessionList({ of: { listed, more, loading, problem, loadMore }, row, children, ...list }: ListProps) {
  const paging = useAction()
  if (loading) return <Loading />
  if (!listed.length && problem) {
    return (
      <Empty icon={CloudOff} title="The server is out of reach">
        <p>{problem.message}</p>
      </Empty>
    )
  }
  if (!listed.length) return <>{children}</>
  return (
    <>
      <ul class={`plain-list ${list.class}`}>{listed.map(row)}</ul>
      <Failure message={paging.error} />
      {more && (
        <div class="list-footer">
          <button class="link" disabled={paging.busy} onClick={() => paging.run(async () => loadMore())}>
            Show more
          </button>
        </div>
      )}
    </>
  )
}
