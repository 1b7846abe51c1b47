// Answers one waiting card after another, over whatever screen is open.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { baseName } from '../../../lib/display/format.ts'
import { folderOf, titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import { compareByUrgency } from '../../../lib/session-state.ts'
import type { Conversation } from '../../client/index.ts'
import { approvalsOf } from '../../client/view.ts'
import { OpenApproval } from '../cards/approval.tsx'
import { isOffline } from '../connection.tsx'
import { errorText } from '../language/errors.ts'
import { hashPath } from '../location.ts'
import { useAfter } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import { answering } from './inbox.ts'
import { machineName, waitingSessions, type ListedSession } from './session-list.tsx'

/** Open cards come with any replay, so hardly any history is asked for. */
const TAIL_BYTES = 1024
/** So many cards are fetched ahead of the one that shows. */
const AHEAD = 2
/** The first card is fetched once the list has stood for this long, so that it delays nothing else. */
const QUIET_MS = 1000
/** A new card takes no tap for this long, since that tap was meant for the card before it. */
const SETTLE_MS = 300

const close = () => (answering.value = undefined)

/** Conversations by link. `keepOnly` opens and closes them, and the last are closed with the component. */
function useConversations() {
  const open = useRef(new Map<string, Conversation>()).current
  function keepOnly(wanted: ListedSession[]) {
    for (const [href, conversation] of open)
      if (!wanted.some((each) => each.href === href) && open.delete(href)) conversation.close()
    for (const { server, session, href } of wanted)
      if (!open.has(href)) open.set(href, server.client.open(session.id, { tail: TAIL_BYTES, cache: false }))
  }
  useLayoutEffect(() => () => keepOnly([]), [])
  return { open, keepOnly }
}

/** At launch the list's socket brings the cards, two round trips before a conversation's can. */
const cardsOf = ({ server, session }: ListedSession, conversation: Conversation) =>
  approvalsOf(viewOf(conversation), viewOf(server.sessions).requests[session.id])

function Card({ of: listed, conversation }: { of: ListedSession; conversation: Conversation }) {
  const { server, session } = listed
  const chat = useMemo(() => ({ server, conversation, cwd: session.cwd }), [conversation])
  const { live, problem } = viewOf(conversation)
  const cards = cardsOf(listed, conversation)
  const item = cards.find((each) => !each.answering)
  const [settled, setSettled] = useState<string>()
  const place = useRef<HTMLDivElement>(null)
  useEffect(() => {
    place.current?.querySelector<HTMLElement>('.approval')?.focus({ preventScroll: true })
    place.current?.parentElement?.scrollTo(0, 0)
    const timer = setTimeout(setSettled, SETTLE_MS, item?.key)
    return () => clearTimeout(timer)
  }, [item?.key])
  if (!item && problem) return <Failure message={errorText(problem)} />
  if (!item) return <Loading label={live || cards.length > 0 ? t('Sending your answer') : t('Loading')} />
  return (
    <div ref={place} class={settled === item.key ? 'next-card' : 'next-card arriving'}>
      <OpenApproval key={item.key} chat={chat} item={item} quick />
    </div>
  )
}

export default function AnswerSheet() {
  const waiting = waitingSessions()
    .filter(({ session }) => session.status === 'waiting')
    .sort((a, b) => compareByUrgency(a.session, b.session))
  const { open, keepOnly } = useConversations()
  const asked = answering.value
  const lastPlace = useRef(0)

  // An answer in the outbox will arrive, or else its card comes back. So the next card need not wait for the link.
  function hasCard(listed: ListedSession) {
    const { server, href } = listed
    const conversation = open.get(href)
    const cards = conversation ? cardsOf(listed, conversation) : []
    if (cards.length > 0) return cards.some((each) => !each.answering)
    return !conversation?.view.live && (href === asked || !isOffline(server))
  }
  const index = waiting.findIndex(({ href }) => href === asked)
  if (index >= 0) lastPlace.current = index
  const left = [...waiting.slice(lastPlace.current), ...waiting.slice(0, lastPlace.current)].filter(hasCard)
  // After the last card, the sheet stays until the server has the answer.
  const current = asked ? (left[0] ?? waiting[index]) : undefined
  useLayoutEffect(() => void (answering.value = current?.href), [asked, current?.href])
  useEffect(() => close, [hashPath.value])

  const listStands = useAfter(hashPath.value === '/', QUIET_MS)
  const ahead = current ? [current, ...left.slice(1, AHEAD + 1)] : waiting.slice(0, Number(listStands))
  keepOnly([...ahead, ...waiting.filter(({ href }) => current && open.has(href))])
  if (!current) return null

  const { session, href } = current
  const next = left[1]
  return (
    <Sheet title={titleOf(session)} onClose={close}>
      <p class="answer-about">
        <span class="clip">
          {[machineName(current), baseName(folderOf(session)), session.branch].filter(Boolean).join(' · ')}
        </span>
        <a class="link" href={href} onClick={close}>
          {t('Open session')}
        </a>
      </p>
      <Card key={href} of={current} conversation={open.get(href)!} />
      {next && (
        <p class="answer-about">
          <span class="clip" role="status">
            {t('{count, plural, one {# more session waits} other {# more sessions wait}}', { count: left.length - 1 })}
          </span>
          <button class="link" onClick={() => (answering.value = next.href)}>
            {t('Later')}
          </button>
        </p>
      )}
    </Sheet>
  )
}
