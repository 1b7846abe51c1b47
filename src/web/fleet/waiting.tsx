import { Clock, Paperclip } from 'lucide-preact'
import { labelOf } from '../../../lib/display/commands.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Command, Conversation, View } from '../../client/index.ts'
import { isLogged } from '../../client/view.ts'
import { Message } from '../chat/messages.tsx'

interface Props {
  conversation: Conversation
  view: View
  readOnly?: boolean
}

/** What the fleet keeps for the session's machine, whichever device sent it. */
export default function Waiting({ conversation, view: { session, events, outbox, commands }, readOnly }: Props) {
  const { machine, waiting = [] } = session ?? {}
  const isShown = (id: string) => outbox.some((entry) => entry.id === id) || isLogged(events, id)
  const isCancelling = (id: string) =>
    commands.some(({ command }) => command.type === 'cancel' && command.messageId === id)

  return (
    <>
      {waiting
        .filter(({ id }) => !isShown(id))
        .map(({ id, type, text, attachments, settings }) =>
          type === 'send' ? (
            <Message key={id} class="waiting" text={text ?? ''}>
              {!!attachments && (
                <p class="message-note">
                  <Paperclip />
                  {t('{count, plural, one {# attachment} other {# attachments}}', { count: attachments })}
                </p>
              )}
              <p class="message-note">
                {isCancelling(id) ? t('Cancelling…') : t('Sends when {machine} is back', { machine })}
                {!readOnly && (
                  <button class="link" disabled={isCancelling(id)} onClick={() => void conversation.cancel(id)}>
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
