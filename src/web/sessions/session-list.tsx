import { CloudOff, ListFilter } from 'lucide-preact'
import type { ComponentChild, ComponentChildren } from 'preact'
import { useAction } from '../ui/async.ts'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import type { ListedSession, Sessions } from './use-sessions.ts'

interface ListProps {
  of: Sessions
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
