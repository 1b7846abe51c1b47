import { CloudOff, ListChecks, MessagesSquare, Plus, Search, Settings } from 'lucide-preact'
import { useMemo } from 'preact/hooks'
import { ago } from '../../../lib/display/format.ts'
import { offlineReason, isOffline } from '../connection.tsx'
import type { Server } from '../server.ts'
import { nameOf, serverAt, servers } from '../servers.ts'
import { useNow } from '../ui/async.ts'
import { IconLink } from '../ui/buttons.tsx'
import { Empty } from '../ui/states.tsx'
import { Filters, listFilter } from './filters.tsx'
import { NoMatch, SessionList } from './session-list.tsx'
import { SessionRow } from './session-row.tsx'
import { isFiltered, useSessions, type ListedSession } from './use-sessions.ts'

interface SidebarProps {
  /** For screens that cover every server, and so could be at any. */
  server: Server
  /** The link of the session that is open. */
  current?: string
}

/** A row is rendered again only when it would look different. */
function StableRow(props: Parameters<typeof SessionRow>[0]) {
  return useMemo(() => <SessionRow {...props} />, Object.values(props))
}

function AllSessions({ server: first, current }: SidebarProps) {
  const filter = listFilter.value
  const sessions = useSessions(filter)
  const all = servers.value
  const now = useNow(30_000)
  const several = all.length > 1

  const row = ({ server, session, href }: ListedSession) => (
    <StableRow
      key={href}
      session={session}
      href={href}
      machine={several ? nameOf(server) : undefined}
      agent={server.agent(session.agent)?.label ?? session.agent}
      age={ago(session.updatedAt, now)}
      current={href === current}
      unread={href !== current && server.isUnread(session)}
      unsent={server.unsent(session.id)}
      waitingChanges={server.waitingChanges(session)}
      stale={isOffline(server)}
    />
  )
  return (
    <>
      <Filters filter={filter} onChange={(next) => (listFilter.value = next)} listed={sessions.listed}>
        <IconLink class="small" icon={ListChecks} label="Manage sessions" href={first.link('/manage')} />
      </Filters>
      <div class="scroll">
        {several &&
          sessions.servers.filter(isOffline).map((server) => (
            <p key={server.url} class="absent">
              <CloudOff />
              <span>
                <b>{nameOf(server)}</b> · {offlineReason(server, now)}
              </span>
            </p>
          ))}
        <SessionList of={sessions} class="sessions" row={row}>
          {isFiltered(filter) ? (
            <NoMatch onClear={() => (listFilter.value = {})} />
          ) : (
            <Empty icon={MessagesSquare} title="No sessions yet">
              <p>Start one in any folder on your computer.</p>
            </Empty>
          )}
        </SessionList>
      </div>
    </>
  )
}

export function Sidebar({ server, current }: SidebarProps) {
  const { machine = '' } = listFilter.value
  return (
    <nav class="pane sidebar" aria-label="Sessions">
      <header class="bar">
        <h1 class="brand">
          <img src="icon.svg" alt="" width={28} height={28} /> Holdfast
        </h1>
        <IconLink icon={Search} label="Search" href={server.link('/search')} />
        <IconLink icon={Settings} label="Settings" href={server.link('/settings')} />
      </header>
      <a class="button primary new-session" href={(serverAt(machine) ?? server).link('/new')}>
        <Plus /> New session
      </a>
      <AllSessions server={server} current={current} />
    </nav>
  )
}
