import { CircleAlert, Clock } from 'lucide-preact'
import { wordsOf } from '../../../lib/display/commands.ts'
import { sentences } from '../../../lib/display/format.ts'
import { describeCheckout } from '../../../lib/display/worktrees.ts'
import { t } from '../../../lib/i18n/index.ts'
import { UnsentFiles } from '../chat/attachments.tsx'
import { isOffline } from '../connection.tsx'
import { errorText } from '../language/errors.ts'
import { redirect } from '../location.ts'
import { nameOf } from '../servers.ts'
import { useLoad, useNow } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Spinner } from '../ui/states.tsx'
import { toastError } from '../ui/toasts.tsx'
import { placeOf, titleOf, type TaskProps } from './waiting-task-row.tsx'

/** How far the worktree is. Stopping it has the task refused, so its words stay. */
function Checkout({ server: { client }, task: { id, creates } }: TaskProps) {
  const now = useNow(1000)
  const { value } = useLoad(() => client.checkout(id, creates!.machine), [now])
  return (
    <div class="callout" role="status">
      <Spinner />
      <p>{describeCheckout(value ?? { running: true })}</p>
      {value?.running && (
        <button class="link" onClick={() => void client.stopCheckout(id, creates!.machine).catch(toastError)}>
          {t('Stop')}
        </button>
      )}
    </div>
  )
}

function Status({ server, task }: TaskProps) {
  const { state, problem, creates, unsaved } = task
  if (state === 'refused') {
    return (
      <div class="callout error" role="alert">
        <CircleAlert />
        <p>{sentences(t('Not started.'), errorText(problem))}</p>
      </div>
    )
  }
  const held =
    errorText(problem) ??
    (isOffline(server) &&
      t('Waiting for {machine}. It starts by itself when this app reaches it.', { machine: nameOf(server) }))
  if (!held && creates!.worktree) return <Checkout server={server} task={task} />
  return (
    <div class={held ? 'callout warning' : 'callout'} role="status">
      {held ? <Clock /> : <Spinner />}
      <p>{sentences(held || t('Starting…'), unsaved && t('This device could not store it, so keep the page open.'))}</p>
    </div>
  )
}

export default function WaitingTask({ server, task }: TaskProps) {
  const words = wordsOf(task.command)
  const refused = task.state === 'refused'
  function edit() {
    void server.moveToDraft(task)
    redirect(server.link('/new'))
  }
  function discard() {
    void server.client.discard(task.id)
    redirect(server.link('/'))
  }
  return (
    <Screen title={titleOf(task)} subtitle={placeOf(server, task)}>
      <UnsentFiles entry={task} />
      {words && <p class="task-words">{words}</p>}
      <Status server={server} task={task} />
      {(refused || task.problem || isOffline(server)) && (
        <div class="actions">
          <button class="button" onClick={discard}>
            {t('Discard')}
          </button>
          {refused && (
            <button class="button" onClick={() => void server.client.retry(task.id)}>
              {t('Retry')}
            </button>
          )}
          <button class="button" onClick={edit}>
            {t('Edit')}
          </button>
        </div>
      )}
    </Screen>
  )
}
