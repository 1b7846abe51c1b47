import { t } from '../../../lib/i18n/index.ts'
import { nameIfSeveral, nameOf, servers } from '../servers.ts'
import { groupBy } from '../group-by.ts'
import { CloudOff, Search as SearchIcon, SearchX } from 'lucide-preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { MAX_SEARCH_LENGTH } from '../../../schemas/limits.ts'
import type { SearchResult } from '../../client/index.ts'
import { isOffline, offlineReason } from '../connection.tsx'
import { onePerFleet } from '../fleet/same-fleet.ts'
import type { ScreenProps, Server } from '../server.ts'
import { useAfter } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { useSearch, type Responses } from './use-search.ts'
import { ago, baseName, sentences } from '../../../lib/display/format.ts'
import { titleOf } from '../../../lib/display/session.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { linkTo, searchPath, type SearchScope } from './search-target.ts'

const TYPING_PAUSE_MS = 200
const SHOWN_PER_SESSION = 3

let lastTyped = ''
/** The results as they were when one was opened, for the way back. */
let left: { path: string; responses: Responses; scrollTop: number } | undefined

/** The field's text, and the query that it becomes once typing pauses. The address has it too, for Back and reload. */
function useTyped(given: URLSearchParams, link: (q: string) => string) {
  const [typed, setTyped] = useState(given.get('q') ?? lastTyped)
  const [q, setQ] = useState(typed.trim())
  // Not `useEffect`, which runs after the first paint and would wipe what has been typed by then.
  useLayoutEffect(() => setTyped(given.get('q') ?? lastTyped), [given.get('q')])
  useLayoutEffect(() => {
    const screen = () => location.hash.split('?')[0]
    const here = screen()
    const timer = setTimeout(() => {
      setQ((lastTyped = typed).trim())
      // A link may just have been followed, whose screen is not drawn yet.
      if (screen() === here) history.replaceState(null, '', link(typed))
    }, TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return { typed, setTyped, q }
}

const bySession = (results: SearchResult[] = []) => [...groupBy(results, ({ sessionId }) => sessionId)]

const kinds = (): Record<string, string> => ({
  title: t('Title'),
  session_init: t('Folder'),
  user_message: t('You'),
  message_queued: t('Queued'),
  assistant_text: t('noun::Reply'),
  thinking: t('Thought'),
  tool_call: t('Tool'),
  tool_result: t('Output'),
  approval_request: t('Request'),
  notice: t('Notice'),
})

function Result({ server, result, scope }: { server: Server; result: SearchResult; scope: SearchScope }) {
  const { sessionId, pos, snippet, matches, type, ts, abandoned } = result
  const marked = matches.map(({ start, end }) => snippet.slice(start, end))
  const text = marked.reduce((longest, each) => (each.length > longest.length ? each : longest), '')
  return (
    <a
      class="row result"
      href={server.link(type === 'title' ? `/s/${sessionId}` : linkTo(sessionId, { pos, text }, scope))}
    >
      <span class="result-about">
        {kinds()[type] ?? t('Event')}
        {abandoned && ` · ${t('in an undone turn')}`}
        <time>{ago(ts, Date.now())}</time>
      </span>
      <span class="snippet">
        {matches.map(({ start }, index) => (
          <>
            {safeText(snippet.slice(matches[index - 1]?.end ?? 0, start))}
            <mark>{safeText(marked[index]!)}</mark>
          </>
        ))}
        {safeText(snippet.slice(matches.at(-1)?.end ?? 0))}
      </span>
    </a>
  )
}

interface SessionResultsProps {
  server: Server
  results: SearchResult[]
  scope: SearchScope
  onOpen: () => void
  /** Leads to the rest of this session's results, if some are left out. */
  rest?: string
}

function SessionResults({ server, results, scope, onOpen, rest }: SessionResultsProps) {
  const title = titleOf(results[0]!)
  const machine = server.info.value?.fleet ? server.session(results[0]!.sessionId)?.machine : nameIfSeveral(server)
  return (
    <section class="results">
      <h2 class="clip">{title}</h2>
      <p class="clip">{[machine, baseName(results[0]!.cwd)].filter(Boolean).join(' · ')}</p>
      <div class="group" onClick={onOpen}>
        {results.map((result) => (
          <Result key={result.pos} server={server} result={result} scope={scope} />
        ))}
        {rest && (
          <a class="row link" href={rest}>
            {t('All results in this session')}
          </a>
        )}
      </div>
    </section>
  )
}

function progressOf(server: Server, percent?: number) {
  const machine = nameIfSeveral(server)
  if (percent === undefined) return machine ? t('Searching on {machine}', { machine }) : t('Searching')
  return machine
    ? t('Indexing on {machine}, {percent}% done. More may follow', { machine, percent })
    : t('Indexing, {percent}% done. More may follow', { percent })
}

/** Searches every server or, with an `id`, that one session. */
export default function Search({ server: own, id, query }: ScreenProps) {
  const { typed, setTyped, q } = useTyped(query, (text) => own.link(searchPath({ q: text, session: id })))
  const scope = { q, session: id }
  const [resumed] = useState(() => (query.has('q') && left?.path === searchPath(scope) ? left : undefined))
  const covered = id ? [own] : onePerFleet(servers.value, (server) => !isOffline(server))
  const reachable = covered.filter((server) => !isOffline(server))
  const search = useSearch(
    reachable,
    id ? { q, session: id } : { q, perSession: SHOWN_PER_SESSION + 1 },
    resumed?.responses,
  )
  const responses = q ? reachable.map((server) => ({ server, ...search.of(server) })) : []

  const field = useRef<HTMLInputElement>(null)
  const scroller = () => field.current!.closest('.scroll')!
  const remember = () =>
    (left = { path: searchPath(scope), responses: search.responses, scrollTop: scroller().scrollTop })
  // On the way back from a result, a phone's keyboard would cover the others.
  useLayoutEffect(() => {
    left = undefined
    if (resumed) scroller().scrollTop = resumed.scrollTop
    if (typed && matchMedia('(pointer: coarse)').matches) return
    field.current?.focus({ preventScroll: true })
    field.current?.select()
  }, [])

  const exact = responses.filter(({ results, loose }) => results?.length && !loose)
  const shown = exact.length > 0 ? exact : responses.filter(({ results }) => results?.length)
  const unfinished = shown.filter(({ next, indexing }) => next && indexing === undefined)
  const busy = responses.filter((response) => response.busy)
  const slow = useAfter(busy.length > 0, 400)

  return (
    <Screen title={id ? t('Search this session') : t('Search')} back={id ? own.link(`/s/${id}`) : undefined}>
      <form class="search-field" role="search" onSubmit={(event) => (event.preventDefault(), field.current?.blur())}>
        <SearchIcon />
        <input
          ref={field}
          class="input"
          type="search"
          aria-label={t('Search for')}
          placeholder={id ? t('Search this session') : t('Search all sessions')}
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
          maxLength={MAX_SEARCH_LENGTH}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </form>
      {covered.filter(isOffline).map((server) => (
        <div key={server.url} class="callout warning" role="status">
          <CloudOff />
          <p>
            {sentences(
              t('{machine} could not be reached, so it is not searched.', { machine: nameOf(server) }),
              offlineReason(server, Date.now()),
            )}
          </p>
        </div>
      ))}
      {responses.map(({ server, error }) => (
        <Failure
          key={server.url}
          message={error && sentences(t('{machine} could not be searched.', { machine: nameOf(server) }), error)}
          retry={() => void search.ask(server)}
        />
      ))}
      {slow && busy.map(({ server, indexing }) => <Loading key={server.url} label={progressOf(server, indexing)} />)}
      {!q && (
        <Empty icon={SearchIcon} title={t('Find anything')}>
          <p>
            {id
              ? t('Titles, messages, replies, commands, paths and output.')
              : t('Titles, messages, replies, commands, paths and output, in archived sessions too.')}
          </p>
        </Empty>
      )}
      {shown.length === 0 && busy.length === 0 && responses.some(({ error }) => !error) && (
        <Empty icon={SearchX} title={t('Nothing found')}>
          <p role="status">{t('Try fewer words, or part of a word.')}</p>
        </Empty>
      )}
      {shown[0]?.loose && <p class="muted">{t('Nothing has exactly this text. These have all its words.')}</p>}
      {shown
        .flatMap(({ server, results }) => bySession(results).map(([session, found]) => ({ server, session, found })))
        .sort((a, b) => (shown.length > 1 ? b.found[0]!.ts - a.found[0]!.ts : 0))
        .map(({ server, session, found }) => (
          <SessionResults
            key={`${server.url} ${session}`}
            server={server}
            scope={scope}
            onOpen={remember}
            results={id ? found : found.slice(0, SHOWN_PER_SESSION)}
            rest={!id && found.length > SHOWN_PER_SESSION ? server.link(searchPath({ q, session })) : undefined}
          />
        ))}
      {unfinished.length > 0 && (
        <button
          class="button"
          disabled={unfinished.some((response) => response.busy)}
          onClick={() => unfinished.forEach(({ server }) => void search.ask(server, search.of(server)))}
        >
          {t('Show more')}
        </button>
      )}
    </Screen>
  )
}
