import { ArrowDown, Sparkles } from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import type { ConversationView, Item } from '../../client/index.ts'
import { OpenApproval } from '../cards/approval.tsx'
import { currentList } from '../cards/todo-list.ts'
import { useTappedCard } from '../notifications/tapped-card.ts'
import { useAction } from '../ui/async.ts'
import { baseName } from '../ui/format.ts'
import { Empty, Failure, Spinner } from '../ui/states.tsx'
import { Activity } from './activity.tsx'
import type { ChatContext } from './context.ts'
import { Entry, readable } from './entry.tsx'
import { OutboxMessage, QueuedMessage, QueuePaused } from './messages.tsx'
import { useWindow } from './use-window.ts'

const PAGE_BYTES = 64 * 1024

/** Whether any open card is on screen. */
function useCardInSight(content: HTMLElement | null, cards: Item[]) {
  const [inSight, setInSight] = useState(true)
  useEffect(() => {
    if (!content || !cards.length) return
    const seen = new Map<Element, boolean>()
    const observer = new IntersectionObserver(
      (changes) => {
        for (const { target, isIntersecting } of changes) seen.set(target, isIntersecting)
        setInSight([...seen.values()].includes(true))
      },
      { root: content.parentElement, rootMargin: '-40px 0px' },
    )
    for (const card of content.querySelectorAll('.approval')) observer.observe(card)
    return () => observer.disconnect()
  }, [content, cards])
  return inSight
}

export function Transcript({ chat, view }: { chat: ChatContext; view: ConversationView }) {
  const { approvals, drafts, queue, outbox, truncated, live } = view
  const items = useMemo(() => readable(view.items), [view.items])
  const todoList = useMemo(() => currentList(items), [items])
  const older = useAction()
  const loadOlder = () => older.run(() => chat.conversation.loadOlder(PAGE_BYTES))
  const pane = useWindow(items, () => truncated && live && !older.error && loadOlder())
  useTappedCard(pane, live)
  const cardInSight = useCardInSight(pane.content.current, approvals)
  const cardHidden = approvals.length > 0 && !cardInSight

  // Sending a message brings the reader to it.
  const newest = outbox.at(-1)?.createdAt ?? 0
  const [shownSince, setShownSince] = useState(newest)
  useEffect(() => {
    if (newest <= shownSince) return
    setShownSince(newest)
    pane.follow()
  }, [newest])

  function jump() {
    if (!cardHidden || !pane.atLatest) return pane.follow()
    pane.content.current?.querySelector<HTMLElement>('.approval')?.focus()
  }

  // What follows the log stays mounted while it is hidden, so that a half-answered card keeps its answers.
  const trailing = (key: string, node: ComponentChild) => (
    <div key={key} class="entry" hidden={!pane.atLatest}>
      {node}
    </div>
  )
  // One list, so that a draft and the block that replaces it are the same element.
  const entries = [
    ...pane.shown.map((item, index) => (
      <div key={item.key} class="entry" data-pos={item.pos}>
        <Entry
          chat={chat}
          item={item}
          previous={pane.shown[index - 1]}
          next={pane.shown[index + 1]}
          todos={item === todoList.item ? todoList.todos : undefined}
          drafts={drafts}
        />
      </div>
    )),
    ...drafts.filter(({ parent }) => !parent).map((draft) => trailing(draft.key, <Entry chat={chat} item={draft} />)),
    ...approvals.map((item) => trailing(`open ${item.key}`, <OpenApproval chat={chat} item={item} />)),
    trailing('activity', <Activity view={view} />),
    ...queue.map((message) => trailing(message.key, <QueuedMessage chat={chat} message={message} />)),
    view.session?.queueHeld && queue.length > 0 && trailing('paused', <QueuePaused chat={chat} />),
    ...outbox.map((message) =>
      trailing(message.key, <OutboxMessage chat={chat} message={message} offline={view.connection === 'offline'} />),
    ),
  ]
  const blank = !truncated && !view.running && !items.length && !outbox.length && !queue.length && !approvals.length

  return (
    <div class="conversation">
      <div
        ref={pane.scroller}
        class="scroll transcript"
        role="region"
        aria-label="Conversation"
        tabIndex={0}
        onScroll={pane.onScroll}
        onClickCapture={({ target }) => (target as Element).closest('.fold-line, .more') && pane.hold()}
      >
        {blank && (
          <Empty icon={Sparkles} title="What shall we work on?">
            <p>The agent works in {baseName(chat.cwd)}, and carries on when you close this page.</p>
          </Empty>
        )}
        <div ref={pane.content} class="entries">
          {truncated && pane.atOldest && (
            <p class="omitted">
              Older messages omitted
              {older.busy ? (
                <Spinner />
              ) : (
                <button class="link" onClick={loadOlder}>
                  Load
                </button>
              )}
            </p>
          )}
          {pane.atOldest && <Failure message={older.error} />}
          {entries}
        </div>
      </div>
      {(cardHidden || !pane.following) && (
        <button class={cardHidden ? 'button jump attention' : 'button jump'} onClick={jump}>
          <ArrowDown /> {cardHidden ? 'Needs your answer' : 'Latest'}
        </button>
      )}
    </div>
  )
}
