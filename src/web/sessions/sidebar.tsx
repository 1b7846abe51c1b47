import { CloudOff, FolderTree, ListChecks, MessagesSquare, Plus, Search, Settings } from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { ago, number } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { markRead } from '../../client/read-mark.ts'
import { isOffline, offlineReason } from '../connection.tsx'
import type { Server } from '../server.ts'
import { appStore, nameOf, serverAt, servers } from '../servers.ts'
import { useNow } from '../ui/async.ts'
import { IconLink } from '../ui/buttons.tsx'
import { Empty } from '../ui/states.tsx'
import { Filters } from './filters.tsx'
import { arrange, byRepository, listFilter, type Group } from './inbox.ts'
import { isFiltered, machineName, NoMatch, SessionList, useSessions, type ListedSession } from './session-list.tsx'
import { SessionRow } from './session-row.tsx'
import { WaitingTaskRow } from './waiting-task-row.tsx'

/** The inbox is loaded whole, and a section of thousands would hide those below it. */
const ROWS_AT_ONCE = 100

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

async function markAllRead(rows: ListedSession[]) {
  for (const { server, session } of rows) await markRead(server.client, session)
}

function RowGroup({ group, alone, row }: { group: Group; alone: boolean; row: (of: ListedSession) => ComponentChild }) {
  const { label, section, rows } = group
  const [most, setMost] = useState(section === 'rest' ? Infinity : ROWS_AT_ONCE)
  return (
    <section class={`list-section ${section ?? ''}`} aria-label={label}>
      {!(alone && section === 'rest') && (
        <header>
          <h2 class="clip">{label}</h2>
          {section && section !== 'rest' && <span class="tally">{number(rows.length)}</span>}
          {(section === 'ready' || section === 'failed') && rows.some(({ server }) => !isOffline(server)) && (
            <button class="link" onClick={() => void markAllRead(rows)}>
              {t('Mark as read')}
            </button>
          )}
        </header>
      )}
      <ul class="plain-list sessions">{rows.slice(0, most).map(row)}</ul>
      {rows.length > most && (
        <div class="list-footer">
          <button class="link" onClick={() => setMost(Infinity)}>
            {t('Show all {count, number}', { count: rows.length })}
          </button>
        </div>
      )}
    </section>
  )
}

export function Sidebar({ server: first, current }: SidebarProps) {
  const filter = listFilter.value
  const sessions = useSessions(filter)
  const groups = arrange(sessions.listed)
  const now = useNow(30_000)

  // One whose reply was lost may be listed already.
  const waiting = sessions.servers.flatMap((server) =>
    server.waitingTasks().flatMap((task) => (server.session(task.id) ? [] : { server, task })),
  )

  function row(listed: ListedSession) {
    const { server, session, href } = listed
    return (
      <StableRow
        key={href}
        session={session}
        href={href}
        machine={machineName(listed)}
        agent={server.agentLabel(session.agent)}
        age={ago(session.updatedAt, now)}
        current={href === current}
        unsent={server.unsent(session.id)}
        waitingChanges={server.waitingChanges(session)}
        stale={isOffline(server)}
        inRepository={byRepository.value}
      />
    )
  }
  const empty = isFiltered(filter) ? (
    <NoMatch onClear={() => (listFilter.value = {})} />
  ) : waiting.length > 0 ? null : (
    <Empty icon={MessagesSquare} title={t('No sessions in the list')}>
      <p>{t('Start one in any folder on your computer.')}</p>
    </Empty>
  )
  return (
    <nav class="pane sidebar" aria-label={t('Sessions')}>
      <header class="bar">
        <h1 class="brand">
          <img src="icon.svg" alt="" width={28} height={28} /> Holdfast
        </h1>
        <IconLink icon={Search} label={t('noun::Search')} href={first.link('/search')} />
        <IconLink icon={ListChecks} label={t('Manage sessions')} href={first.link('/manage')} />
        <IconLink icon={Settings} label={t('Settings')} href={first.link('/settings')} />
      </header>
      <a
        class="button primary new-session"
        href={(serverAt(filter.machine ?? appStore.get<string>('taskMachine') ?? '') ?? first).link('/new')}
      >
        <Plus /> {t('New session')}
      </a>
      <div class="list-tools">
        <Filters filter={filter} onChange={(next) => (listFilter.value = next)} listed={sessions.listed} />
        <button
          class="icon-button small"
          aria-label={t('Group by repository')}
          title={t('Group by repository')}
          aria-pressed={byRepository.value}
          onClick={() => (byRepository.value = !byRepository.value)}
        >
          <FolderTree />
        </button>
      </div>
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
        <SessionList of={sessions} empty={empty}>
          {groups.map((group) => (
            <RowGroup key={group.key} group={group} alone={groups.length === 1} row={row} />
          ))}
        </SessionList>
      </div>
    </nav>
  )
}
