import { appStore, nameIfSeveral, nameOf, serverAt, servers } from '../servers.ts'
import { CloudOff, ListChecks, MessagesSquare, Plus, Search, Settings } from 'lucide-preact'
import { useMemo } from 'preact/hooks'
import { ago } from '../../../lib/display/format.ts'
import { isOffline, offlineReason } from '../connection.tsx'
import type { Server } from '../server.ts'
import { useNow } from '../ui/async.ts'
import { IconLink } from '../ui/buttons.tsx'
import { Empty } from '../ui/states.tsx'
import { Filters, listFilter } from './filters.tsx'
import { isFiltered, NoMatch, SessionList, useSessions, type ListedSession } from './session-list.tsx'
import { SessionRow } from './session-row.tsx'
import { WaitingTaskRow } from './waiting-task-row.tsx'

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

export function Sidebar({ server: first, current }: SidebarProps) {
  const filter = listFilter.value
  const sessions = useSessions(filter)
  const now = useNow(30_000)

  // One whose reply was lost may be listed already.
  const waiting = sessions.servers.flatMap((server) =>
    server.waitingTasks().flatMap((task) => (server.session(task.id) ? [] : { server, task })),
  )

  const row = ({ server, session, href }: ListedSession) => (
    <StableRow
      key={href}
      session={session}
      href={href}
      machine={nameIfSeveral(server)}
      agent={server.agentLabel(session.agent)}
      age={ago(session.updatedAt, now)}
      current={href === current}
      unread={href !== current && server.isUnread(session)}
      unsent={server.unsent(session.id)}
      waitingChanges={server.waitingChanges(session)}
      stale={isOffline(server)}
    />
  )
  return (
    <nav class="pane sidebar" aria-label="Sessions">
      <header class="bar">
        <h1 class="brand">
          <img src="icon.svg" alt="" width={28} height={28} /> Holdfast
        </h1>
        <IconLink icon={Search} label="Search" href={first.link('/search')} />
        <IconLink icon={Settings} label="Settings" href={first.link('/settings')} />
      </header>
      <a
        class="button primary new-session"
        href={(serverAt(filter.machine ?? appStore.get<string>('taskMachine') ?? '') ?? first).link('/new')}
      >
        <Plus /> New session
      </a>
      <Filters filter={filter} onChange={(next) => (listFilter.value = next)} listed={sessions.listed}>
        <IconLink class="small" icon={ListChecks} label="Manage sessions" href={first.link('/manage')} />
      </Filters>
      <div class="scroll">
        {servers.value.length > 1 &&
          sessions.servers.filter(isOffline).map((server) => (
            <p key={server.url} class="absent">
              <CloudOff />
              <span>
                <b>{nameOf(server)}</b> · {offlineReason(server, now)}
              </span>
            </p>
          ))}
        {waiting.length > 0 && (
          <ul class="plain-list sessions">
            {waiting.map((each) => (
              <WaitingTaskRow key={each.task.id} {...each} current={current} />
            ))}
          </ul>
        )}
        <SessionList of={sessions} class="sessions" row={row}>
          {isFiltered(filter) ? (
            <NoMatch onClear={() => (listFilter.value = {})} />
          ) : waiting.length > 0 ? null : (
            <Empty icon={MessagesSquare} title="No sessions yet">
              <p>Start one in any folder on your computer.</p>
            </Empty>
          )}
        </SessionList>
      </div>
    </nav>
  )
}
