import { Brain } from 'lucide-preact'
import { useRef } from 'preact/hooks'
import { firstLine } from '../../../lib/text.ts'
import type { EventOf } from '../../client/index.ts'
import { Markdown } from '../text/markdown.tsx'
import { Fold } from '../ui/fold.tsx'
import type { ChatContext } from './context.ts'
import { LoadFullEvent } from './load-full-event.tsx'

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
