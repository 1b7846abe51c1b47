import { signal } from '@preact/signals'
import { Clock } from 'lucide-preact'
import { dueAt, sendsAt } from '../../../lib/display/queue.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Conversation, EventOf, QueuedMessage } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { viewOf } from '../ui/store.ts'
import { toastError } from '../ui/toasts.tsx'
import { cancelQueued } from './take-back.ts'

/** The composer shows the editor, so that it stays open if the message leaves the queue meanwhile. */
export const editing = signal<{ conversation: Conversation; message: EventOf<'message_queued'> } | undefined>(undefined)

/** Under a queued message: when it goes, Edit and Cancel. */
export function QueuedNote({ chat, message: { event, cancelling } }: { chat: ChatContext; message: QueuedMessage }) {
  const { conversation } = chat
  const { session } = viewOf(conversation)
  const at = dueAt(event, session)
  const edit = () =>
    void conversation.loadWhole(event).then((message) => (editing.value = { conversation, message }), toastError)

  function state() {
    if (cancelling) return t('Cancelling…')
    if (at) return sendsAt(at)
    if (event.sendAt && session?.queueHeld) return t('Paused')
    return event.delivery === 'steer' ? t('Joins this turn') : t('Queued')
  }
  return (
    <p class="message-note queued-note">
      <span>
        {at && <Clock />}
        {state()}
      </span>
      <button class="link" disabled={cancelling || session?.openInTerminal} onClick={edit}>
        {t('Edit')}
      </button>
      <button class="link" disabled={cancelling} onClick={() => void cancelQueued(chat, event).catch(toastError)}>
        {t('Cancel')}
      </button>
    </p>
  )
}
