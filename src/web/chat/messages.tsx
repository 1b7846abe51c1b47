import { RefusalActions } from '../outbox/refusal.tsx'
import { Brain, Pause } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import type { EventOf, OutgoingMessage, QueuedMessage as Queued } from '../../client/index.ts'
import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Attachments, UnsentFiles } from './attachments.tsx'
import type { ChatContext } from './context.ts'
import { LoadFullEvent } from './load-full-event.tsx'
import { ActionsButton } from './turn-end.tsx'
import { useRef } from 'preact/hooks'
import { firstLine } from '../../../lib/text.ts'
import { Markdown } from '../text/markdown.tsx'
import { Fold } from '../ui/fold.tsx'

function Message({
  look = '',
  text,
  files,
  action,
  children,
}: {
  look?: string
  text: string
  files: ComponentChildren
  action?: ComponentChildren
  children?: ComponentChildren
}) {
  return (
    <div class={`message ${look}`}>
      <span class="unseen">You: </span>
      {files}
      <div class="message-line">
        {action}
        {text && <p class="bubble">{text}</p>}
      </div>
      {children}
    </div>
  )
}

export const UserMessage = ({ chat, event }: { chat: ChatContext; event: EventOf<'user_message'> }) => (
  <Message
    text={event.text}
    files={<Attachments chat={chat} attachments={event.attachments} />}
    action={<ActionsButton chat={chat} point={event} />}
  >
    <LoadFullEvent chat={chat} event={event} />
    {event.steer && <p class="message-note">Steered</p>}
  </Message>
)

interface BlockProps {
  chat: ChatContext
  kind: string
  text: string
  /** Missing while it streams. */
  event?: EventOf<'assistant_text' | 'thinking'>
}

export function Block({ chat, kind, text, event }: BlockProps) {
  // A long reply is logged shortened. What streamed stays on screen until the whole has been fetched.
  const streamed = useRef('')
  if (!event) streamed.current = text
  const body = (
    <>
      <Markdown text={event?.full && streamed.current.length > text.length ? streamed.current : text} />
      <LoadFullEvent chat={chat} event={event} />
    </>
  )
  if (kind !== 'thinking') return body
  const summary = (
    <>
      <Brain />
      <b>{event ? 'Thought' : 'Thinking…'}</b>
      <span class="clip">{firstLine(text)}</span>
    </>
  )
  return (
    <Fold class="thinking" summary={summary}>
      {body}
    </Fold>
  )
}

export const QueuedMessage = ({ chat, message: { event, cancelling } }: { chat: ChatContext; message: Queued }) => (
  <Message look="waiting" text={event.text} files={<Attachments chat={chat} attachments={event.attachments} />}>
    <LoadFullEvent chat={chat} event={event} />
    <p class="message-note">
      {cancelling ? 'Cancelling…' : event.delivery === 'steer' ? 'Joins this turn' : 'Queued'}
      <button class="link" disabled={cancelling} onClick={() => void chat.conversation.cancel(event.id)}>
        Cancel
      </button>
    </p>
  </Message>
)

export const QueuePaused = ({ chat }: { chat: ChatContext }) => (
  <div class="callout warning">
    <Pause />
    <p>The queue is paused.</p>
    <button class="link" onClick={() => void chat.conversation.resumeQueue()}>
      Resume
    </button>
  </div>
)

function whyItWaits({ cancelling, blocked, problem }: OutgoingMessage, offline: boolean) {
  if (cancelling) return offline ? 'Cancels when the server is back' : 'Cancelling…'
  if (blocked) return 'Waits for the message that was not sent'
  return offline ? 'Sends when the server is back' : (problem?.message ?? 'Sending…')
}

export function OutboxMessage({
  chat: { server },
  message,
  offline,
}: {
  chat: ChatContext
  message: OutgoingMessage
  offline: boolean
}) {
  const { id, command, problem, state, unsaved, blocked, cancelling } = message
  const refused = state === 'refused' && !cancelling
  const held = offline || blocked || cancelling
  const slow = useAfter(true, SLOW_MS)
  return (
    <Message
      look={refused ? 'failed' : held ? 'pending waiting' : 'pending'}
      text={command.text}
      files={<UnsentFiles entry={message} />}
    >
      {refused ? (
        <p class="message-note" role="alert">
          Not sent. {problem?.message}
          <RefusalActions server={server} entry={message} editable />
        </p>
      ) : (
        (slow || held) && (
          <p class="message-note">
            {whyItWaits(message, offline)}
            {unsaved && '. Keep this page open: the device would not save it'}
            {state === 'pending' && !cancelling && (
              <button class="link" onClick={() => void server.client.discard(id)}>
                Cancel
              </button>
            )}
          </p>
        )
      )}
    </Message>
  )
}
