import { File as FileIcon, X } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { EventOf } from '../../client/index.ts'
import { attachmentRefs } from '../../client/outgoing.ts'
import type { ChatContext } from '../chat/context.ts'
import { confirmsComposition, sendsMessage } from '../composer/keys.ts'
import { useAction } from '../ui/async.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { toastError } from '../ui/toasts.tsx'
import { putInDraft } from './take-back.ts'
import { fieldValueOf, futureTime, TimeField } from './time-field.tsx'

interface EditQueuedProps {
  chat: ChatContext
  /** Whole. */
  message: EventOf<'message_queued'>
  onClose: () => void
}

/** The message stays queued while it is edited. The server swaps the two in one step, or refuses the edit. */
export default function EditQueued({ chat, message, onClose }: EditQueuedProps) {
  const { id, delivery, sendAt } = message
  const [text, setText] = useState(message.text)
  const [files, setFiles] = useState(message.attachments ?? [])
  const [time, setTime] = useState<string>()
  const { error, run, submit } = useAction()
  const gone = !viewOf(chat.conversation).queue.some(({ event }) => event.id === id)
  const empty = !text.trim() && files.length === 0
  const attachments = files.length > 0 ? attachmentRefs(files) : undefined

  function replace(at?: number) {
    // A refused edit stays in the outbox, where it shows why.
    chat.conversation.send(text.trim(), { replaces: id, delivery, attachments, at }).catch(() => {})
    onClose()
  }
  const save = async () => replace(time === undefined ? sendAt : futureTime(time))

  function keep() {
    putInDraft(chat, { id: '', text, attachments }).catch(toastError)
    onClose()
  }

  function onKeyDown(event: KeyboardEvent) {
    if (confirmsComposition(event) || !sendsMessage(event)) return
    event.preventDefault()
    if (!gone && !empty) run(save)
  }

  // What was typed is not thrown away with a message that has left the queue.
  const close = gone && text !== message.text ? keep : onClose
  return (
    <Sheet title={t('Edit the queued message')} onClose={close}>
      <form class="stack" onSubmit={submit(save)}>
        <textarea
          class="input"
          rows={5}
          autofocus
          dir="auto"
          aria-label={t('Queued text')}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {files.length > 0 && (
          <div class="attachments">
            {files.map((file) => (
              <span class="file">
                <FileIcon />
                <span class="clip">{file.name ?? file.mime}</span>
                <IconButton
                  class="small"
                  icon={X}
                  label={t('Remove {name}', { name: file.name ?? file.mime })}
                  onClick={() => setFiles(files.filter((each) => each !== file))}
                />
              </span>
            ))}
          </div>
        )}
        {sendAt && !gone && <TimeField label={t('Send at')} value={time ?? fieldValueOf(sendAt)} onInput={setTime} />}
        <Failure message={error} />
        {gone ? (
          <>
            <p class="callout warning" role="alert">
              {t('This message has left the queue, so it can no longer be changed.')}
            </p>
            <button type="button" class="button primary" onClick={keep}>
              {t('Move to the message box')}
            </button>
          </>
        ) : (
          <div class="actions">
            {sendAt && (
              <button type="button" class="button" disabled={empty} onClick={() => replace()}>
                {t('Send now')}
              </button>
            )}
            <button class="button primary" disabled={empty}>
              {t('Save')}
            </button>
          </div>
        )}
      </form>
    </Sheet>
  )
}
