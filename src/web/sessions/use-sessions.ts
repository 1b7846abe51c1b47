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

export type Sessions = ReturnType<typeof useSessions>
