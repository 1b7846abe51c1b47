// A new session that is still in the outbox: its row in the list, and its screen.
import { CircleAlert, Clock, Folder, GitBranch } from 'lucide-preact'
import { baseName } from '../../../lib/display/format.ts'
import { wordsOf } from '../../../lib/display/commands.ts'
import type { Outgoing } from '../../client/index.ts'
import { UnsentFiles } from '../chat/attachments.tsx'
import { isOffline } from '../connection.tsx'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameIfSeveral, nameOf } from '../servers.ts'
import { Screen } from '../ui/screen.tsx'
import { Spinner } from '../ui/states.tsx'

interface TaskProps {
  server: Server
  task: Outgoing
}

const titleOf = ({ command }: Outgoing) => wordsOf(command).split('\n', 1)[0]!.slice(0, 200) || 'New session'

const placeOf = (server: Server, { creates }: Outgoing) =>
  [nameIfSeveral(server), baseName(creates!.cwd), server.agentLabel(creates!.agent)].filter(Boolean).join(' · ')

export function WaitingTaskRow({ server, task, current }: TaskProps & { current?: string }) {
  const href = server.link(`/s/${task.id}`)
  return (
    <li>
      <a class="session" href={href} aria-current={href === current ? 'page' : undefined}>
        <span class="session-title clip">{titleOf(task)}</span>
        <span class="session-preview clip">
          {task.problem?.message ?? (isOffline(server) ? 'Starts when the server is back' : 'Starting…')}
        </span>
        <span class="session-line session-meta">
          {task.creates!.worktree ? <GitBranch /> : <Folder />}
          <span class="clip">{placeOf(server, task)}</span>
          <span class="badge attention">{task.state === 'refused' ? 'Not started' : 'Waiting'}</span>
        </span>
      </a>
    </li>
  )
}

function Status({ server, task: { state, problem, creates, unsaved } }: TaskProps) {
  if (state === 'refused') {
    return (
      <div class="callout error" role="alert">
        <CircleAlert />
        <p>Not started. {problem?.message}</p>
      </div>
    )
  }
  const held = problem?.message ?? (isOffline(server) && `Waiting for ${nameOf(server)}. It starts by itself when this app reaches it.`)
  return (
    <div class={held ? 'callout warning' : 'callout'} role="status">
      {held ? <Clock /> : <Spinner />}
      <p>
        {held || (creates!.worktree ? 'Making the worktree…' : 'Starting…')}
        {unsaved && ' This device could not store it, so keep the page open.'}
      </p>
    </div>
  )
}

export function WaitingTask({ server, task }: TaskProps) {
  const words = wordsOf(task.command)
  const refused = task.state === 'refused'
  function edit() {
    server.moveToDraft(task)
    redirect(server.link('/new'))
  }
  function discard() {
    void server.client.discard(task.id)
    redirect(server.link('/'))
  }
  return (
    <Screen title={titleOf(task)} subtitle={placeOf(server, task)}>
      <UnsentFiles files={task.files} />
      {words && <p class="task-words">{words}</p>}
      <Status server={server} task={task} />
      {(refused || task.problem || isOffline(server)) && (
        <div class="actions">
          <button class="button" onClick={discard}>
            Discard
          </button>
          {refused && (
            <button class="button" onClick={() => void server.client.retry(task.id)}>
              Retry
            </button>
          )}
          <button class="button" onClick={edit}>
            Edit
          </button>
        </div>
      )}
    </Screen>
  )
}
