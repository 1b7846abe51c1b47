import { ArrowDown, Sparkles } from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import type { ConversationView, Item } from '../../client/index.ts'
import { OpenApproval } from '../cards/approval.tsx'
import { currentList } from '../cards/todos.tsx'
import { containsEvent, type SearchTarget } from '../search/search-target.ts'
import { useSpotlight } from '../search/use-spotlight.ts'
import { FolderContext } from '../text/links.tsx'
import { useAction } from '../ui/async.ts'
import { Empty, Failure, Spinner } from '../ui/states.tsx'
import { Activity } from './activity.tsx'
import type { ChatContext } from './context.ts'
import { Entry, inlineItems } from './entry.tsx'
import { OutboxMessage, QueuedMessage, QueuePaused } from './messages.tsx'
import { useWindow } from './use-window.ts'
import { hashPath, redirect } from '../location.ts'

/** Clicking these stops following the end, so that what opens is read from its top. Not the task list, which is last. */
const EXPANDERS = ':not(.tasks) > .fold-line, .more'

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

/** Brings the card of a tapped notification into view, or the end of the conversation if it has been answered. */
function useTappedCard(pane: ReturnType<typeof useWindow>, live: boolean) {
  const [path, query] = hashPath.value.split('?')
  const id = new URLSearchParams(query).get('card')
  useEffect(() => {
    if (id === null || !live) return
    pane.follow()
    if (!pane.atLatest) return
    const card = pane.content.current?.querySelector<HTMLElement>(`[data-approval="${CSS.escape(id)}"]`)
    card?.focus({ preventScroll: true })
    card?.scrollIntoView({ block: 'start' })
    redirect(`#${path}`)
  }, [id, live, pane.atLatest])
}

function Omitted({ which, action, load }: { which: string; action: ReturnType<typeof useAction>; load: () => void }) {
  return (
    <>
      <p class="omitted">
        {which} messages omitted
        {action.busy ? (
          <Spinner />
        ) : (
          <button class="link" onClick={load}>
            Load
          </button>
        )}
      </p>
      <Failure message={action.error} />
    </>
  )
}

export function Transcript({
  chat,
  view,
  searchTarget,
}: {
  chat: ChatContext
  view: ConversationView
  searchTarget?: SearchTarget
}) {
  const { approvals, drafts, queue, outbox, truncated, hasNewer, live } = view
  const items = useMemo(() => inlineItems(view.items), [view.items])
  const todoList = useMemo(() => currentList(items), [items])
  const folder = useMemo(() => ({ server: chat.server, id: chat.conversation.id, cwd: chat.cwd }), [chat])
  const older = useAction()
  const loadOlder = () => older.run(() => chat.conversation.loadOlder(PAGE_BYTES))
  const newer = useAction()
  const loadNewer = () => newer.run(() => chat.conversation.loadNewer(PAGE_BYTES))
  // What no item holds, such as an open card or a queued message, is at the end. Position 1, the session's own event, means the start.
  const found = useMemo(
    () =>
      searchTarget && (searchTarget.pos === 1 ? items[0] : items.find((item) => containsEvent(item, searchTarget.pos))),
    [items, searchTarget],
  )
  const pane = useWindow(items, {
    onTop: () => truncated && live && !older.error && loadOlder(),
    onBottom: hasNewer ? () => live && !newer.error && loadNewer() : undefined,
    startAt: found?.pos,
  })
  useSpotlight(pane.content, found && searchTarget, pane.hold)
  function follow() {
    chat.conversation.showLatest()
    pane.follow()
  }
  useEffect(() => {
    if (searchTarget && !found) follow()
  }, [])
  useTappedCard({ ...pane, follow }, live)
  const cardInSight = useCardInSight(pane.content.current, approvals)
  const cardHidden = approvals.length > 0 && !cardInSight

  // Sending a message brings the reader to it.
  const newest = outbox.at(-1)?.createdAt ?? 0
  const [shownSince, setShownSince] = useState(newest)
  useEffect(() => {
    if (newest <= shownSince) return
    setShownSince(newest)
    follow()
  }, [newest])

  function jump() {
    if (!cardHidden || !pane.atLatest) return follow()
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
      <div key={item.key} class={item === found ? 'entry found' : 'entry'} data-pos={item.pos}>
        <Entry
          chat={chat}
          item={item}
          previous={pane.shown[index - 1]}
          next={pane.shown[index + 1]}
          todos={item === todoList.item ? todoList.todos : undefined}
          drafts={drafts}
          searchTarget={item === found ? searchTarget : undefined}
        />
      </div>
    )),
    ...drafts.filter(({ parent }) => !parent).map((draft) => trailing(draft.key, <Entry chat={chat} item={draft} />)),
    ...approvals.map((item) => trailing(`open ${item.key}`, <OpenApproval chat={chat} item={item} />)),
    trailing('activity', <Activity conversation={chat.conversation} view={view} />),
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
        onClickCapture={({ target }) => (target as Element).closest(EXPANDERS) && pane.hold()}
      >
        {blank && (
          <Empty icon={Sparkles} title="What shall we work on?">
            <p>The agent works in {baseName(chat.cwd)}, and carries on when you close this page.</p>
          </Empty>
        )}
        <div ref={pane.content} class="entries">
          {truncated && pane.atOldest && <Omitted which="Older" action={older} load={loadOlder} />}
          <FolderContext.Provider value={folder}>{entries}</FolderContext.Provider>
          {hasNewer && pane.atLast && <Omitted which="Newer" action={newer} load={loadNewer} />}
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
