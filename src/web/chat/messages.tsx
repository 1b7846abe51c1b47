import { Pause } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import type { EventOf, OutgoingMessage, QueuedMessage as Queued } from '../../client/index.ts'
import { useAfter } from '../ui/async.ts'
import { toastError } from '../ui/toasts.tsx'
import { Attachments, UnsentFiles } from './attachments.tsx'
import type { ChatContext } from './context.ts'
import { Rest } from './rest.tsx'

function Message({
  look = '',
  text,
  files,
  children,
}: {
  look?: string
  text: string
  files: ComponentChildren
  children?: ComponentChildren
}) {
  return (
    <div class={`message ${look}`}>
      <span class="unseen">You: </span>
      {files}
      {text && <p class="bubble">{text}</p>}
      {children}
    </div>
  )
}

export const UserMessage = ({ chat, event }: { chat: ChatContext; event: EventOf<'user_message'> }) => (
  <Message text={event.text} files={<Attachments chat={chat} attachments={event.attachments} />}>
    <Rest chat={chat} event={event} />
    {event.steer && <p class="message-note">Steered</p>}
  </Message>
)

export const QueuedMessage = ({ chat, message: { event, cancelling } }: { chat: ChatContext; message: Queued }) => (
  <Message look="waiting" text={event.text} files={<Attachments chat={chat} attachments={event.attachments} />}>
    <Rest chat={chat} event={event} />
    <p class="message-note">
      {cancelling ? 'Cancelling…' : event.delivery === 'steer' ? 'Joins this turn' : 'Queued'}
      <button
        class="link"
        disabled={cancelling}
        onClick={() => void chat.conversation.cancel(event.id).catch(toastError)}
      >
        Cancel
      </button>
    </p>
  </Message>
)

export const QueuePaused = ({ chat }: { chat: ChatContext }) => (
  <div class="callout warning">
    <Pause />
    <p>The queue is paused.</p>
    <button class="link" onClick={() => void chat.conversation.resumeQueue().catch(toastError)}>
      Resume
    </button>
  </div>
)

export function OutboxMessage({
  chat,
  message,
  offline,
}: {
  chat: ChatContext
  message: OutgoingMessage
  offline: boolean
}) {
  const { client } = chat.server
  const { id, command, files, problem, state, unsaved } = message
  const refused = state === 'refused'
  const slow = useAfter(true, 600)

  function edit() {
    const draft = chat.server.draft(message.sessionId)
    draft.append(command.text)
    draft.attach(files)
    client.discard(id)
  }
  const waiting = offline ? 'Sends when the server is back' : (problem?.message ?? 'Sending…')
  return (
    <Message
      look={refused ? 'failed' : offline ? 'pending waiting' : 'pending'}
      text={command.text}
      files={<UnsentFiles files={files} />}
    >
      {refused ? (
        <p class="message-note" role="alert">
          Not sent. {problem?.message}
          <button class="link" onClick={edit}>
            Edit
          </button>
          {/* A second refusal shows here, as the first did. */}
          <button class="link" onClick={() => void client.retry(id).catch(() => {})}>
            Retry
          </button>
        </p>
      ) : (
        (slow || offline) && (
          <p class="message-note">
            {waiting}
            {unsaved && '. Keep this page open: the device would not save it'}
            {offline && (
              <button class="link" onClick={() => client.discard(id)}>
                Cancel
              </button>
            )}
          </p>
        )
      )}
    </Message>
  )
}
