import { signal } from '@preact/signals'
import { CloudOff, TableOfContents } from 'lucide-preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { isPlanned } from '../../../lib/session-state.ts'
import { hashPath } from '../location.ts'
import type { SearchTarget } from '../search/search-target.ts'
import { useLoad } from '../ui/async.ts'
import { IconButton } from '../ui/buttons.tsx'
import { lazy } from '../ui/lazy.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import type { ChatContext } from './context.ts'
import { keepAnswers, recall, type SavedPlace } from './remembered.ts'
import { Transcript } from './transcript.tsx'
import { PROMPT_OFFSET } from './use-place.ts'

const Outline = lazy(() => import('./outline.tsx'))

const outlineOpen = signal(false)

export const OutlineButton = () => (
  <IconButton icon={TableOfContents} label={t('Outline')} onClick={() => (outlineOpen.value = true)} />
)

interface ReaderProps {
  chat: ChatContext
  searchTarget?: SearchTarget
}

/** A conversation, opened at a search result, at a prompt from the outline, or where the reader left it. */
export function Reader({ chat: given, searchTarget: linked }: ReaderProps) {
  const { conversation } = given
  const view = viewOf(conversation)
  // A notification leads to its card.
  const [saved] = useState(() => (/[?&]card=/.test(hashPath.value) ? undefined : recall<SavedPlace>(given, 'place')))
  const [unfolded] = useState(() => new Set(saved?.unfolded))
  const away = view.session?.away ? view.session.machine : undefined
  const paused = !!(away || view.session?.waitsInTerminal)
  const chat = useMemo(
    () => ({ ...given, unfolded, away, paused }),
    [away, paused, given.conversation, given.cwd, given.readOnly, given.openActions],
  )

  // Back and a reload return to a search result only if the reader has not read on from it.
  const wanted = () => (linked && !(saved && history.state?.readOn) ? linked : undefined)
  // Each new destination gets a transcript of its own.
  const [start, setStart] = useState<{ place?: SavedPlace; searchTarget?: SearchTarget }>(() =>
    wanted() ? { searchTarget: linked } : { place: saved },
  )
  useEffect(() => {
    if (wanted() && linked !== start.searchTarget) setStart({ searchTarget: linked })
  }, [linked])
  const { place, searchTarget } = start
  const pos = searchTarget?.pos ?? place?.spot?.pos
  // The device's copy shows a saved place at once. The replay may then replace that copy, so it is looked for again.
  const cached = useMemo(() => !!place?.spot && place === saved && conversation.has(pos!), [start, view.loading])
  const seeking = useLoad(async () => {
    if (!pos) return undefined
    await conversation.ready()
    if (cached && conversation.has(pos)) return undefined
    await conversation.showAt(pos, { folded: !searchTarget && !place?.opened?.length })
    return start
  }, [start, cached])
  const arrived = seeking.value === start
  const onTheWay = pos && !arrived && !cached && !seeking.error && view.connection !== 'offline'

  useEffect(() => {
    if (view.live)
      keepAnswers(
        chat,
        view.approvals.map(({ event }) => event.id),
      )
  }, [view.live, view.approvals])
  useEffect(() => () => void (outlineOpen.value = false), [])

  function jumpTo(prompt: number) {
    outlineOpen.value = false
    setStart({ place: { spot: { pos: prompt, offset: PROMPT_OFFSET } } })
  }
  const there = arrived || cached || !pos || conversation.has(pos)
  return (
    <>
      <Failure message={pos ? seeking.error : undefined} retry={seeking.reload} />
      {onTheWay || (view.loading && !view.outbox.length) ? (
        <div class="conversation">
          <Loading />
        </div>
      ) : !view.loading && !view.events.length && !view.outbox.length && !isPlanned(view.session) ? (
        <Empty icon={CloudOff} title={t('Not on this device yet')}>
          {!chat.readOnly && (
            <p>{t('It opens when the server is back. You can write now, and your message goes then.')}</p>
          )}
        </Empty>
      ) : (
        <Transcript key={arrived ? start : (place ?? searchTarget)} chat={chat} view={view} {...(there && start)} />
      )}
      {outlineOpen.value && (
        <Outline chat={chat} view={view} onPick={jumpTo} onClose={() => (outlineOpen.value = false)} />
      )}
    </>
  )
}
