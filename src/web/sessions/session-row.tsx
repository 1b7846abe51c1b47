import { Clock, Folder, GitBranch } from 'lucide-preact'
import { branchLabel } from '../../../lib/display/branch.ts'
import { baseName, count } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Spinner } from '../ui/states.tsx'

const ACTIVITIES: Partial<Record<string, string>> = { starting: 'Starting', stopping: 'Stopping' }
export const activityOf = ({ status }: Session) => ACTIVITIES[status] ?? 'Working'

function Status({ session, stale }: { session: Session; stale: boolean }) {
  if (session.status === 'waiting') return <span class="badge attention">Needs you</span>
  if (session.running && stale) return <span>Was working</span>
  if (session.running) {
    return (
      <span class="status">
        <Spinner /> {activityOf(session)}
      </span>
    )
  }
  if (session.importing !== undefined) return <span class="status">Importing {session.importing}%</span>
  if (session.openInTerminal) return <span class="status">In a terminal</span>
  if (session.queueHeld) return <span class="badge attention">Queue paused</span>
  if (session.background) return <span class="status">{count(session.background, 'task')}</span>
  const branch = session.git && branchLabel(session.git)
  return branch ? <span class={branch.attention ? 'badge attention' : 'badge'}>{branch.text}</span> : null
}

function WaitingChanges({ text }: { text: string }) {
  if (!useAfter(!!text, SLOW_MS)) return null
  return (
    <span class="session-line session-meta waiting-changes">
      <Clock />
      <span class="clip">Waiting: {text}</span>
    </span>
  )
}

interface RowProps {
  session: Session
  href: string
  /** Named only where there are several. */
  machine?: string
  agent: string
  age: string
  current: boolean
  unread: boolean
  unsent: number
  waitingChanges: string
  /** The server is out of reach, so what the session was doing may be over. */
  stale: boolean
}

export const SessionRow = ({
  session,
  href,
  machine,
  agent,
  age,
  current,
  unread,
  unsent,
  waitingChanges,
  stale,
}: RowProps) => (
  <li>
    <a class={unread ? 'session unread' : 'session'} href={href} aria-current={current ? 'page' : undefined}>
      <span class="session-line">
        <span class="session-title clip">{titleOf(session)}</span>
        {unread && <span class="dot" role="img" aria-label="Unread" />}
        <time>{age}</time>
      </span>
      <span class="session-preview clip">{session.preview.replace(/\*\*|`|^#+ /g, '') || 'No messages yet'}</span>
      <span class="session-line session-meta">
        {session.branch ? <GitBranch /> : <Folder />}
        <span class="clip">
          {[machine, baseName(folderOf(session)), session.branch ?? agent].filter(Boolean).join(' · ')}
        </span>
        {unsent > 0 && <span class="badge attention">{unsent} unsent</span>}
        <Status session={session} stale={stale} />
      </span>
      <WaitingChanges text={waitingChanges} />
    </a>
  </li>
)
