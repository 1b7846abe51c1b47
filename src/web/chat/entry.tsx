import { CircleAlert, TriangleAlert } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { count } from '../../../lib/display/format.ts'
import { usageLimitText } from '../../../lib/display/usage-limit.ts'
import { withoutColours } from '../../../lib/safe-text.ts'
import type { Input } from '../../../lib/tool-input.ts'
import type { NoticeValues } from '../../../schemas/notices.ts'
import type { Draft, EventOf, Item, ToolItem } from '../../client/index.ts'
import { SettledApproval } from '../cards/approval.tsx'
import { ToolCard } from '../cards/tool.tsx'
import { containsEvent, SearchTargetContext, useSearchTarget, type SearchTarget } from '../search/search-target.ts'
import { Block, UserMessage } from './messages.tsx'
import type { ChatContext } from './context.ts'

/** The items that have a place in the flow. An open card is shown at the end instead, and stands for its call. */
export function inlineItems(items: Item[]) {
  const asked = new Set(
    items.flatMap((item) => (item.kind === 'approval' && item.state === 'open' ? (item.event.callId ?? []) : [])),
  )
  return items.filter((item, index) => {
    if (item.kind === 'approval') return item.state !== 'open'
    if (item.kind === 'tool') return !asked.has(item.id)
    if (item.kind !== 'turn_end') return true
    const before = items[index - 1]
    const explained = before?.kind === 'notice' && before.event.level === 'error'
    return item.event.reason === 'interrupted' || (item.event.reason === 'error' && !explained)
  })
}

const localTime = (time: number) =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })

function Notice({ event: { level, code, text, values } }: { event: EventOf<'notice'> }) {
  const limit = code === 'usage_limit' && (values as NoticeValues<typeof code> | undefined)
  const plain = limit ? usageLimitText(limit, localTime) : withoutColours(text)
  if (level !== 'error' && level !== 'warning' && plain.length < 100 && !plain.includes('\n'))
    return <p class="aside">{plain}</p>
  return (
    <div class={`callout ${level === 'error' || level === 'warning' ? level : ''}`}>
      {level === 'error' && <CircleAlert />}
      {level === 'warning' && <TriangleAlert />}
      <p>{plain}</p>
    </div>
  )
}

const STEPS_SHOWN = 30

function Subagent({ chat, item, drafts }: { chat: ChatContext; item: ToolItem; drafts: Draft[] }) {
  const steps = inlineItems(item.children)
  const searchTarget = useSearchTarget()
  const found = steps.findIndex((step) => containsEvent(step, searchTarget?.pos))
  const [start, setStart] = useState(Math.max(0, Math.min(steps.length - STEPS_SHOWN, found < 0 ? Infinity : found)))
  return (
    <div class="nested">
      {start > 0 && (
        <button class="more" onClick={() => setStart(Math.max(0, start - STEPS_SHOWN))}>
          {count(start, 'earlier step')}
        </button>
      )}
      {[...steps.slice(start), ...drafts.filter(({ parent }) => parent === item.id)].map((step, index) => (
        <div key={step.key} class={step === steps[found] ? 'entry found' : 'entry'}>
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
    </div>
  )
}

interface EntryProps {
  chat: ChatContext
  item: Item | Draft
  previous?: Item
  next?: Item
  todos?: Input[]
  drafts?: Draft[]
  /** Given if the item holds it. */
  searchTarget?: SearchTarget
}

function content({ chat, item, previous, next, todos, drafts = [] }: EntryProps, nests: boolean) {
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
          refused={next?.kind === 'approval' && next.event.callId === item.id && next.state !== 'allowed'}
          steps={nests && <Subagent chat={chat} item={item} drafts={drafts} />}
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
      return <Notice event={item.event} />
    case 'turn_end':
      return <p class="aside">{item.event.reason === 'error' ? 'The turn failed' : 'Stopped'}</p>
    default:
      item satisfies never
  }
}

/** One item or draft. It is rendered again only when it has changed, however fast the others stream. */
export function Entry(props: EntryProps) {
  const { chat, item, previous, next, todos, drafts, searchTarget } = props
  const nests = item.kind === 'tool' && (item.children.length > 0 || !!drafts?.some(({ parent }) => parent === item.id))
  return useMemo(
    () => <SearchTargetContext.Provider value={searchTarget}>{content(props, nests)}</SearchTargetContext.Provider>,
    [chat, item, previous?.key, next?.kind === 'approval' && next, todos, nests && drafts, searchTarget],
  )
}
