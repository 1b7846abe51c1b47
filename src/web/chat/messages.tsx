import { RefusalActions } from '../outbox/refusal.tsx'
import { Brain, Pause } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import type { EventOf, OutgoingMessage, QueuedMessage as Queued } from '../../client/index.ts'
import { SLOW_MS, useAfter } from '../ui/async.ts'
import { Attachments, UnsentFiles } from './attachments.tsx'
import type { ChatContext } from './context.ts'
import { LoadFullEvent } from './load-full-event.tsx'
import { ActionsButton } from './turn-end.tsx'
import { Time } from './time.tsx'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { timeOf } from '../../../lib/turns.ts'
import { errorText } from '../language/errors.ts'
import { QueuedNote } from '../queue/queued-note.tsx'
import { cancelUnsent } from '../queue/take-back.ts'
import { toastError } from '../ui/toasts.tsx'
import { useSearchTarget } from '../search/search-target.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { firstLine } from '../../../lib/text.ts'
import { Markdown } from '../text/markdown.tsx'
import { Fold } from '../ui/fold.tsx'

/** A message's text. A long one is clipped until it is tapped, or found by a search. */
function Bubble({ text, unfolded }: { text: string; unfolded?: boolean }) {
  const words = useRef<HTMLParagraphElement>(null)
  const [chosen, choose] = useState<boolean>()
  const [overflows, setOverflows] = useState(false)
  const found = !!useSearchTarget()
  const open = chosen ?? (found || !!unfolded)
  // Only what could pass the six lines of the clip is measured.
  const mayOverflow = text.length > 100 || text.split('\n').length > 6
  useLayoutEffect(() => {
    if (!mayOverflow || open) return
    const observer = new ResizeObserver(([change]) =>
      setOverflows(change!.target.scrollHeight > change!.target.clientHeight + 2),
    )
    observer.observe(words.current!)
    return () => observer.disconnect()
  }, [text, open])
  const toggle = useRef<HTMLButtonElement>(null)
  return (
    <div class="bubble" onClick={({ target }) => !open && target !== toggle.current && toggle.current?.click()}>
      <p ref={words} class={open ? undefined : overflows ? 'clipped faded' : 'clipped'} dir="auto">
        {text}
      </p>
      {(overflows || (open && mayOverflow && !found)) && (
        <button ref={toggle} class="link unclip" aria-expanded={open} onClick={() => choose(!open)}>
          {open ? t('Show less') : t('Show all')}
        </button>
      )}
    </div>
  )
}

export function Message({
  class: look = '',
  text,
  files,
  unfolded,
  children,
}: {
  class?: string
  text: string
  files?: ComponentChildren
  unfolded?: boolean
  children?: ComponentChildren
}) {
  return (
    <div class={`message ${look}`}>
      <span class="unseen">{t('You:')} </span>
      {files}
      {text && <Bubble text={text} unfolded={unfolded} />}
      {children}
    </div>
  )
}

export const UserMessage = ({ chat, event }: { chat: ChatContext; event: EventOf<'user_message'> }) => (
  <Message
    text={event.text}
    files={<Attachments chat={chat} attachments={event.attachments} />}
    unfolded={chat.unfolded?.has(event.pos)}
  >
    <LoadFullEvent chat={chat} event={event} />
    <div class="message-meta">
      {event.steer && <span>{t('Steered')}</span>}
      <Time at={timeOf(event)} />
      {event.text && !event.full && <CopyButton text={event.text} label={t('Copy the message')} />}
      <ActionsButton chat={chat} point={event} />
    </div>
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
      <b>{event ? t('Thought') : t('Thinking…')}</b>
      <span class="clip">{firstLine(text)}</span>
    </>
  )
  return (
    <Fold class="thinking" summary={summary} open={event && chat.unfolded?.has(event.pos)}>
      {body}
    </Fold>
  )
}

export const QueuedMessage = ({ chat, message }: { chat: ChatContext; message: Queued }) => (
  <Message
    class="waiting"
    text={message.event.text}
    files={<Attachments chat={chat} attachments={message.event.attachments} />}
  >
    <LoadFullEvent chat={chat} event={message.event} />
    {chat.readOnly ? <p class="message-note">{t('Queued')}</p> : <QueuedNote chat={chat} message={message} />}
  </Message>
)

export const QueuePaused = ({ chat }: { chat: ChatContext }) => (
  <div class="callout warning">
    <Pause />
    <p>{t('The queue is paused.')}</p>
    <button class="link" onClick={() => void chat.conversation.resumeQueue()}>
      {t('Resume')}
    </button>
  </div>
)

function whyItWaits({ cancelling, blocked, problem }: OutgoingMessage, offline: boolean) {
  if (cancelling) return offline ? t('Cancels when the server is back') : t('Cancelling…')
  if (blocked) return t('Waits for the message that was not sent')
  return offline ? t('Sends when the server is back') : problem ? errorText(problem) : t('Sending…')
}

export function OutboxMessage({
  chat,
  message,
  offline,
}: {
  chat: ChatContext
  message: OutgoingMessage
  offline: boolean
}) {
  const { command, problem, state, unsaved, blocked, cancelling } = message
  const refused = state === 'refused' && !cancelling
  const held = offline || blocked || cancelling
  const slow = useAfter(true, SLOW_MS)
  return (
    <Message
      class={refused ? 'failed' : held ? 'pending waiting' : 'pending'}
      text={command.text}
      files={<UnsentFiles entry={message} />}
    >
      {refused ? (
        <p class="message-note" role="alert">
          {sentences(t('Not sent.'), problem && errorText(problem))}
          <RefusalActions server={chat.server} entry={message} editable />
        </p>
      ) : (
        (slow || held) && (
          <p class="message-note">
            {whyItWaits(message, offline)}
            {unsaved && <span>{t('Keep this page open: the device would not save it')}</span>}
            {state === 'pending' && !cancelling && (
              <button class="link" onClick={() => void cancelUnsent(chat, message).catch(toastError)}>
                {t('Cancel')}
              </button>
            )}
          </p>
        )
      )}
    </Message>
  )
}
