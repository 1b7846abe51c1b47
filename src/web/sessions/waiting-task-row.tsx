import { Folder, GitBranch } from 'lucide-preact'
import { wordsOf } from '../../../lib/display/commands.ts'
import { baseName } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Outgoing } from '../../client/index.ts'
import { isOffline } from '../connection.tsx'
import { errorText } from '../language/errors.ts'
import type { Server } from '../server.ts'
import { nameIfSeveral } from '../servers.ts'

/** A new session that is still in the outbox. */
export interface TaskProps {
  server: Server
  task: Outgoing
}

export const titleOf = ({ command }: Outgoing) => wordsOf(command).split('\n', 1)[0]!.slice(0, 200) || t('New session')

export const placeOf = (server: Server, { creates }: Outgoing) =>
  [creates!.machine ?? nameIfSeveral(server), baseName(creates!.cwd), server.agentLabel(creates!.agent)]
    .filter(Boolean)
    .join(' · ')

export function WaitingTaskRow({ server, task, current }: TaskProps & { current?: string }) {
  const href = server.link(`/s/${task.id}`)
  return (
    <li>
      <a class="session" href={href} aria-current={href === current ? 'page' : undefined}>
        <span class="session-title clip">{titleOf(task)}</span>
        <span class="session-preview clip">
          {errorText(task.problem) ?? (isOffline(server) ? t('Starts when the server is back') : t('Starting…'))}
        </span>
        <span class="session-line session-meta">
          {task.creates!.worktree ? <GitBranch /> : <Folder />}
          <span class="clip">{placeOf(server, task)}</span>
          <span class="badge attention">{task.state === 'refused' ? t('Not started') : t('Waiting')}</span>
        </span>
      </a>
    </li>
  )
}
