import { ArrowDown, Sparkles } from 'lucide-preact'
import type { ComponentChild } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { ConversationView, Item } from '../../client/index.ts'
import { OpenApproval } from '../cards/approval.tsx'
import { currentList } from '../cards/todos.tsx'
import { FailedTurn } from '../queue/failed-turn.tsx'
import { containsEvent, type SearchTarget } from '../search/search-target.ts'
import { FolderContext } from '../text/links.tsx'
import { useAction } from '../ui/async.ts'
import { lazy } from '../ui/lazy.tsx'
import { Empty, Failure, Spinner } from '../ui/states.tsx'
import { Activity } from './activity.tsx'
import type { ChatContext } from './context.ts'
import { Entry, inlineItems } from './entry.tsx'
import { OutboxMessage, QueuedMessage, QueuePaused } from './messages.tsx'
import type { SavedPlace } from './remembered.ts'
import { isItem, type Row } from './rows.ts'
import { MissingSteps, StepsLine } from './steps.tsx'
import { useFolding } from './use-folding.ts'
import { usePlace } from './use-place.ts'
import { useWindow } from './use-window.ts'
import { hashPath, redirect } from '../location.ts'

const Spotlight = lazy(() => import('../search/spotlight.ts'))
const Waiting = lazy(() => import('../fleet/waiting.tsx'))

/** Clicking these stops following the end, so that what opens is read from its top. Not the task list, which is last. */
const EXPANDERS = ':not(.tasks) > .fold-line, .more, .unclip'

const PAGE_BYTES = 32 * 1024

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

function Omitted({ label, action, load }: { label: string; action: ReturnType<typeof useAction>; load: () => void }) {
  return (
    <>
      <p class="omitted">
        {label}
        {action.busy ? (
          <Spinner />
        ) : (
          <button class="link" onClick={load}>
            {t('Load')}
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
  place = {},
}: {
  chat: ChatContext
  view: ConversationView
  searchTarget?: SearchTarget
  place?: SavedPlace
}) {
  const { approvals, drafts, queue, outbox, truncated, hasNewer, live } = view
  const items = useMemo(() => inlineItems(view.items), [view.items])
  const todoList = useMemo(() => currentList(items), [items])
  const folder = useMemo(
    () => (chat.readOnly ? undefined : { server: chat.server, id: chat.conversation.id, cwd: chat.cwd }),
    [chat],
  )
  const older = useAction()
  const loadOlder = () => older.run(() => chat.conversation.loadOlder(PAGE_BYTES, { folded: true }))
  const newer = useAction()
  const loadNewer = () => newer.run(() => chat.conversation.loadNewer(PAGE_BYTES, { folded: true }))
  // What no item holds, such as an open card or a queued message, is at the end. Position 1, the session's own event, means the start.
  const found = useMemo(
    () =>
      searchTarget && (searchTarget.pos === 1 ? items[0] : items.find((item) => containsEvent(item, searchTarget.pos))),
    [items, searchTarget],
  )
  const { spot, opened, head = 0 } = place
  const folding = useFolding(items, view, { opened, reveal: found?.pos ?? spot?.pos, todos: todoList.item })
  const { rows } = folding
  const [startAt] = useState(() => spot && (rows.findLast(({ pos }) => pos <= spot.pos) ?? rows[0])?.pos)
  const pane = useWindow(rows, {
    onTop: () => truncated && live && !older.error && loadOlder(),
    onBottom: hasNewer ? () => live && !newer.error && loadNewer() : undefined,
    startAt: found?.pos ?? startAt,
  })
  useLayoutEffect(() => {
    if (found) pane.goTo({ pos: found.pos, offset: 0 })
    else if (spot && startAt) pane.goTo({ ...spot, pos: startAt })
  }, [])
  usePlace({ chat, view, rows, pane, loadOlder, seen: spot || searchTarget ? undefined : head })
  useEffect(() => folding.setFollowing(pane.following), [pane.following])
  // A reader who has the end in view follows what comes next, whatever they were brought to.
  useLayoutEffect(() => {
    const reader = pane.place.current!
    if (reader.following) reader.aim = undefined
  }, [view.head, drafts, outbox, view.session?.waiting?.length])
  function follow() {
    chat.conversation.showLatest()
    folding.release()
    pane.follow()
  }
  useEffect(() => {
    if (searchTarget && !found) follow()
  }, [])
  useTappedCard({ ...pane, follow }, live)
  const cardInSight = useCardInSight(pane.content.current, approvals)
  const cardHidden = approvals.length > 0 && !cardInSight && !chat.readOnly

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

  function onScroll() {
    pane.onScroll()
    if (searchTarget && !pane.place.current?.aim && !history.state?.readOn)
      history.replaceState({ ...history.state, readOn: true }, '')
  }

  /** What the reader opens grows downwards from where it is, even if it has yet to be fetched. */
  function onExpand({ target }: MouseEvent) {
    const expander = (target as Element).closest(EXPANDERS)
    const entry = expander?.closest<HTMLElement>('.entries > .entry')
    if (!expander || !entry) return
    const offset = entry.getBoundingClientRect().top - pane.scroller.current!.getBoundingClientRect().top
    pane.hold({ find: () => (entry.isConnected ? entry.getBoundingClientRect() : undefined), offset })
    folding.touched(Number(entry.dataset.pos))
    // A tap on a file's name leads to the file, and opens nothing here.
    if ((target as Element).closest('.opens') || !expander.hasAttribute('aria-expanded')) return
    const { pos, step = pos } = expander.closest<HTMLElement>('.entry')!.dataset
    if (expander.ariaExpanded === 'true') chat.unfolded?.delete(Number(step))
    else chat.unfolded?.add(Number(step))
  }

  const itemAt = (index: number) => (isItem(pane.shown[index]) ? pane.shown[index] : undefined) as Item | undefined
  function draw(row: Row, index: number) {
    if (row.kind === 'steps') return <StepsLine row={row} onToggle={() => folding.toggle(row)} />
    if (row.kind === 'gap') return <MissingSteps chat={chat} gap={row} />
    return (
      <Entry
        chat={chat}
        item={row}
        previous={itemAt(index - 1)}
        next={itemAt(index + 1)}
        todos={row === todoList.item ? todoList.todos : undefined}
        answer={folding.answers.get(row.pos)}
        drafts={drafts}
        searchTarget={row === found ? searchTarget : undefined}
      />
    )
  }

  // What follows the log stays mounted while it is hidden, so that a half-answered card keeps its answers.
  const trailing = (key: string, node: ComponentChild) => (
    <div key={key} class="entry" hidden={!pane.atLatest}>
      {node}
    </div>
  )
  // One list, so that a draft and the block that replaces it are the same element.
  const entries = [
    ...pane.shown.map((row, index) => (
      <div
        key={row.key}
        class={row === found ? 'entry found' : 'entry'}
        data-pos={row.pos}
        data-item={isItem(row) || undefined}
        data-narration={folding.narration.has(row) || undefined}
      >
        {draw(row, index)}
      </div>
    )),
    ...drafts.filter(({ parent }) => !parent).map((draft) => trailing(draft.key, <Entry chat={chat} item={draft} />)),
    ...approvals.map((item) => trailing(`open ${item.key}`, <OpenApproval chat={chat} item={item} />)),
    !chat.readOnly && trailing('failed', <FailedTurn conversation={chat.conversation} view={view} />),
    trailing('activity', <Activity chat={chat} view={view} />),
    ...queue.map((message) => trailing(message.key, <QueuedMessage chat={chat} message={message} />)),
    view.session?.queueHeld && queue.length > 0 && !chat.readOnly && trailing('paused', <QueuePaused chat={chat} />),
    view.session?.waiting && trailing('waiting', <Waiting chat={chat} view={view} />),
    ...outbox.map((message) =>
      trailing(message.key, <OutboxMessage chat={chat} message={message} offline={view.connection === 'offline'} />),
    ),
  ]
  const blank =
    !truncated &&
    !view.running &&
    !items.length &&
    !outbox.length &&
    !queue.length &&
    !approvals.length &&
    !view.session?.waiting

  return (
    <div class="conversation">
      <div
        ref={pane.scroller}
        class="scroll transcript"
        role="region"
        aria-label={t('Conversation')}
        tabIndex={0}
        onScroll={onScroll}
        onClickCapture={onExpand}
      >
        {blank && (
          <Empty icon={Sparkles} title={t('What shall we work on?')}>
            {!chat.readOnly && (
              <p>
                {t('The agent works in {folder}, and carries on when you close this page.', {
                  folder: baseName(chat.cwd),
                })}
              </p>
            )}
          </Empty>
        )}
        <div ref={pane.content} class="entries">
          {truncated && pane.atOldest && (
            <Omitted label={t('Older messages omitted')} action={older} load={loadOlder} />
          )}
          <FolderContext.Provider value={folder}>{entries}</FolderContext.Provider>
          {hasNewer && pane.atLast && <Omitted label={t('Newer messages omitted')} action={newer} load={loadNewer} />}
        </div>
      </div>
      {found && searchTarget && <Spotlight content={pane.content} searchTarget={searchTarget} aim={pane.aimAt} />}
      {(cardHidden || !pane.following) && (
        <button class={cardHidden ? 'button jump attention' : 'button jump'} onClick={jump}>
          <ArrowDown /> {cardHidden ? t('Needs your answer') : t('Latest')}
        </button>
      )}
    </div>
  )
}
