import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { isPrompt, timeOf } from '../../../lib/turns.ts'
import type { ConversationView, Outline as Prompts } from '../../client/index.ts'
import { noticeText } from '../language/notice-text.ts'
import { useLoad } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import type { ChatContext } from './context.ts'
import { Time } from './time.tsx'

const PAGE = 200

interface OutlineProps {
  chat: ChatContext
  view: ConversationView
  onPick: (pos: number) => void
  onClose: () => void
}

const loadedPrompts = ({ items }: ConversationView): Prompts['prompts'] =>
  items.flatMap((item) =>
    item.kind === 'user_message' && isPrompt(item.event)
      ? { pos: item.pos, text: item.event.text.slice(0, 200), at: timeOf(item.event) }
      : [],
  )

/** The position of the entry at the top of the conversation's view. */
function positionInView() {
  const scroller = document.querySelector('.transcript')
  const entries = [...(scroller?.querySelectorAll<HTMLElement>('[data-item]') ?? [])]
  const entry = entries.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scroller!.scrollTop + 16)
  return Number(entry?.dataset.pos ?? Infinity)
}

/** Every prompt, the newest first. Without the server, or by a shared link, it has those that are on this device. */
export default function Outline({ chat: { conversation, readOnly }, view, onPick, onClose }: OutlineProps) {
  const [newer, setNewer] = useState<Prompts['prompts']>([])
  const { value, error, loading, reload } = useLoad(async () => {
    if (readOnly) return { prompts: loadedPrompts(view), more: false }
    const { prompts, more } = await conversation.outline({ before: newer[0]?.pos, limit: PAGE })
    return { prompts: [...prompts, ...newer], more }
  }, [newer])
  const prompts = value?.prompts ?? (error ? loadedPrompts(view) : [])
  const [reading] = useState(positionInView)
  const current = prompts.findLast(({ pos }) => pos <= reading)
  const list = useRef<HTMLOListElement>(null)
  useLayoutEffect(() => list.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' }), [!value])
  return (
    <Sheet title={t('Outline')} onClose={onClose}>
      {prompts.length > 0 && (
        <ol ref={list} class="group plain-list long outline">
          {prompts.toReversed().map((prompt) => (
            <li key={prompt.pos}>
              <button class="row" aria-current={prompt === current || undefined} onClick={() => onPick(prompt.pos)}>
                <span class="outline-text" dir="auto">
                  {prompt.damaged ? noticeText({ code: 'event_damaged', text: prompt.text, values: {} }) : prompt.text}
                </span>
                <Time at={prompt.at} />
              </button>
            </li>
          ))}
        </ol>
      )}
      {value?.prompts.length === 0 && <p class="muted">{t('There are no prompts yet.')}</p>}
      <Failure message={error} retry={reload} />
      {loading ? (
        <Loading />
      ) : (
        value?.more && (
          <button class="button" onClick={() => setNewer(prompts)}>
            {t('Show earlier prompts')}
          </button>
        )
      )}
    </Sheet>
  )
}
