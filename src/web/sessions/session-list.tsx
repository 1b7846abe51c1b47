import { CloudOff } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Session, SessionWatcher } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { useAction, useNow } from '../ui/async.ts'
import { ago } from '../ui/format.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { useCell, useView } from '../ui/store.ts'
import { SessionRow } from './session-row.tsx'

interface ListProps {
  server: Server
  watcher: SessionWatcher
  current?: string
  /** Shown if there are no sessions. */
  children: ComponentChildren
}

/** A row is rendered again only when it would look different. */
function StableRow(props: Parameters<typeof SessionRow>[0]) {
  return useMemo(() => <SessionRow {...props} />, Object.values(props))
}

export function SessionList({ server, watcher, current, children }: ListProps) {
  const { sessions, more, loading, live, problem, connection } = useView(watcher)
  const { outbox } = useView(server.client)
  useCell(server.read)
  const now = useNow(30_000)
  const paging = useAction()

  if (loading) return <Loading />
  if (!sessions.length && problem) {
    return (
      <Empty icon={CloudOff} title="The server is out of reach">
        <p>{problem.message}</p>
      </Empty>
    )
  }
  if (!sessions.length) return <>{children}</>

  const row = (session: Session) => (
    <StableRow
      key={session.id}
      session={session}
      href={server.link(`/s/${session.id}`)}
      agent={server.agent(session.agent)?.label ?? session.agent}
      age={ago(session.updatedAt, now)}
      current={session.id === current}
      unread={session.id !== current && server.isUnread(session)}
      unsent={outbox.filter(({ sessionId, command }) => sessionId === session.id && command.type === 'send').length}
      stale={connection === 'offline'}
    />
  )
  return (
    <div class="sessions">
      <ul class="plain-list">{sessions.map(row)}</ul>
      <Failure message={paging.error} />
      {more && live && (
        <div class="list-footer">
          <button class="link" disabled={paging.busy} onClick={() => paging.run(() => watcher.loadMore())}>
            Show more
          </button>
        </div>
      )}
    </div>
  )
}
