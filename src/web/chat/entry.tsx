import { CircleAlert, TriangleAlert } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { isMarkdown } from '../../../lib/markdown/detect.ts'
import { withoutColours } from '../../../lib/safe-text.ts'
import type { Input } from '../../../lib/tool-input.ts'
import type { Draft, EventOf, Item } from '../../client/index.ts'
import { SettledApproval } from '../cards/approval.tsx'
import { ToolCard } from '../cards/tool.tsx'
import { noticeText } from '../language/notice-text.ts'
import { containsEvent, SearchTargetContext, useSearchTarget, type SearchTarget } from '../search/search-target.ts'
import { Markdown } from '../text/markdown.tsx'
import { lazy } from '../ui/lazy.tsx'
import { LoadFullEvent } from './load-full-event.tsx'
import { Block, UserMessage } from './messages.tsx'
import type { ChatContext } from './context.ts'
import { TurnEnd } from './turn-end.tsx'

const Rewound = lazy(() => import('./rewound.tsx'))

/** The items that have a place in the flow. An open card is shown at the end instead, and stands for its call. */
export function inlineItems(items: Item[]) {
  const asked = new Set(
    items.flatMap((item) => (item.kind === 'approval' && item.state === 'open' ? (item.event.callId ?? []) : [])),
  )
  return items.filter((item) =>
    item.kind === 'approval' ? item.state !== 'open' : item.kind !== 'tool' || !asked.has(item.id),
  )
}

function Notice({ event }: { event: EventOf<'notice'> }) {
  const { level } = event
  const plain = withoutColours(noticeText(event))
  // A refused message is shown as it was written, to be copied.
  const formatted = event.code !== 'command_refused' && isMarkdown(plain)
  if (!formatted && level !== 'error' && level !== 'warning' && plain.length < 100 && !plain.includes('\n'))
    return <p class="aside">{plain}</p>
  return (
    <div class={`callout ${level === 'error' || level === 'warning' ? level : ''}`}>
      {level === 'error' && <CircleAlert />}
      {level === 'warning' && <TriangleAlert />}
      {formatted ? <Markdown text={plain} /> : <p>{plain}</p>}
    </div>
  )
}

const STEPS_SHOWN = 30

interface NestedProps {
  chat: ChatContext
  items: Item[]
  from: 'start' | 'end'
  /** The call whose drafts are shown. */
  parent?: string
  drafts?: Draft[]
}

/** A subagent's steps, or abandoned turns. It starts at a search result, or else at the end that `from` names. */
function Nested({ chat, items, parent, drafts = [], from }: NestedProps) {
  const steps = inlineItems(items)
  const searchTarget = useSearchTarget()
  const found = steps.findIndex((step) => containsEvent(step, searchTarget?.pos))
  // By `pos`, since pages of history add steps at both ends.
  const [range, setRange] = useState(() => {
    if (found < 0 && from === 'start') return { size: STEPS_SHOWN, first: 0 }
    const start = Math.max(0, Math.min(steps.length - STEPS_SHOWN, found < 0 ? Infinity : found))
    return { size: from === 'start' ? STEPS_SHOWN : Infinity, first: steps[start]?.pos ?? 0 }
  })
  const start = Math.max(
    0,
    steps.findIndex(({ pos }) => pos >= range.first),
  )
  const later = steps.length - start - range.size
  const grow = (first: number) => setRange({ first, size: range.size + STEPS_SHOWN })
  const shown = [...steps.slice(start, start + range.size), ...drafts.filter((draft) => draft.parent === parent)]
  return (
    <div class="nested">
      {start > 0 && (
        <button class="more" onClick={() => grow(steps[Math.max(0, start - STEPS_SHOWN)]!.pos)}>
          {t('{count, plural, one {# earlier step} other {# earlier steps}}', { count: start })}
        </button>
      )}
      {shown.map((step, index) => (
        <div
          key={step.key}
          class={step === steps[found] ? 'entry found' : 'entry'}
          data-step={'pos' in step ? step.pos : undefined}
        >
          <Entry
            chat={chat}
            item={step}
            previous={steps[start + index - 1]}
            next={steps[start + index + 1]}
            drafts={drafts}
            searchTarget={step === steps[found] ? searchTarget : undefined}
          />
        </div>
      ))}
      {later > 0 && (
        <button class="more" onClick={() => grow(range.first)}>
          {t('{count, plural, one {# later step} other {# later steps}}', { count: later })}
        </button>
      )}
    </div>
  )
}

interface EntryProps {
  chat: ChatContext
  item: Item | Draft
  previous?: Item
  next?: Item
  todos?: Input[]
  /** For a turn's end: the text to copy. */
  answer?: string
  drafts?: Draft[]
  /** Given if the item holds it. */
  searchTarget?: SearchTarget
}

function content({ chat, item, previous, next, todos, answer, drafts = [] }: EntryProps, nests: boolean) {
  if (!('pos' in item)) return <Block chat={chat} kind={item.kind} text={item.text} />
  switch (item.kind) {
    case 'assistant_text':
    case 'thinking':
      return <Block chat={chat} kind={item.kind} text={item.event.text} event={item.event} />
    case 'user_message':
      return <UserMessage chat={chat} event={item.event} />
    case 'tool':
      return (
        <ToolCard
          chat={chat}
          item={item}
          todos={todos}
          approval={next?.kind === 'approval' && next.event.callId === item.id ? next : undefined}
          steps={nests && <Nested chat={chat} items={item.children} from="end" parent={item.id} drafts={drafts} />}
        />
      )
    case 'approval':
      return (
        <SettledApproval
          chat={chat}
          item={item}
          underCall={previous?.kind === 'tool' && previous.id === item.event.callId}
        />
      )
    case 'notice':
      return (
        <>
          <Notice event={item.event} />
          <LoadFullEvent chat={chat} event={item.event} />
        </>
      )
    case 'turn_end':
      return <TurnEnd chat={chat} event={item.event} previous={previous} last={!next} answer={answer} />
    case 'rewound':
      return (
        <Rewound chat={chat} item={item}>
          <Nested chat={{ ...chat, openActions: undefined }} items={item.children} from="start" />
        </Rewound>
      )
    default:
      item satisfies never
  }
}

/** One item or draft. It is rendered again only when it has changed, however fast the others stream. */
export function Entry(props: EntryProps) {
  const { chat, item, previous, next, todos, answer, drafts, searchTarget } = props
  const nests = item.kind === 'tool' && (item.children.length > 0 || !!drafts?.some(({ parent }) => parent === item.id))
  return useMemo(
    () => <SearchTargetContext.Provider value={searchTarget}>{content(props, nests)}</SearchTargetContext.Provider>,
    [
      chat,
      item,
      previous?.key,
      item.kind === 'turn_end' ? !next : next?.kind === 'approval' && next,
      todos,
      answer,
      nests && drafts,
      searchTarget,
    ],
  )
}
