import { Clock, Paperclip } from 'lucide-preact'
import { labelOf } from '../../../lib/display/commands.ts'
import { sendsAt } from '../../../lib/display/queue.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Command, View } from '../../client/index.ts'
import { isLogged } from '../../client/view.ts'
import type { ChatContext } from '../chat/context.ts'
import { Message } from '../chat/messages.tsx'
import { cancelWaiting } from '../queue/take-back.ts'
import { useNow } from '../ui/async.ts'
import { toastError } from '../ui/toasts.tsx'

/** What the fleet keeps for the session's machine, whichever device sent it. */
export default function Waiting({ chat, view }: { chat: ChatContext; view: View }) {
  const { session, events, outbox, commands } = view
  const { machine, waiting = [] } = session ?? {}
  const isShown = (id: string) => outbox.some((entry) => entry.id === id) || isLogged(events, id)
  const isCancelling = (id: string) =>
    commands.some(({ command }) => command.type === 'cancel' && command.messageId === id)
  const now = useNow(30_000)
  function stateOf(id: string, at: number) {
    if (isCancelling(id)) return t('Cancelling…')
    return at > now ? t('Not before {machine} is back', { machine }) : t('Sends when {machine} is back', { machine })
  }

  return (
    <>
      {waiting
        .filter(({ id }) => !isShown(id))
        .map(({ id, type, text, attachments, at = 0, settings }) =>
          type === 'send' ? (
            <Message key={id} class="waiting" text={text ?? ''}>
              {!!attachments && (
                <p class="message-note queued-note">
                  <span>
                    <Paperclip />
                    {t('{count, plural, one {# attachment} other {# attachments}}', { count: attachments })}
                  </span>
                </p>
              )}
              {at > now && (
                <p class="message-note queued-note">
                  <span>
                    <Clock />
                    {sendsAt(at)}
                  </span>
                </p>
              )}
              <p class="message-note">
                {stateOf(id, at)}
                {!chat.readOnly && (
                  <button
                    class="link"
                    disabled={isCancelling(id)}
                    onClick={() => void cancelWaiting(chat, id).catch(toastError)}
                  >
                    {t('Cancel')}
                  </button>
                )}
              </p>
            </Message>
          ) : (
            <div key={id} class="callout">
              <Clock />
              <p>
                {t('{what}: waiting for {machine}.', { what: labelOf({ ...settings, id, type } as Command), machine })}
              </p>
            </div>
          ),
        )}
    </>
  )
}
