import { CloudOff, Search as SearchIcon, SearchX } from 'lucide-preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { MAX_SEARCH_LENGTH } from '../../../schemas/limits.ts'
import type { SearchResult } from '../../client/index.ts'
import { offlineReason, isOffline } from '../connection.tsx'
import type { ScreenProps, Server } from '../server.ts'
import { nameOf, servers } from '../servers.ts'
import { useAfter } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Empty, Failure, Loading } from '../ui/states.tsx'
import { SessionResults } from './results.tsx'
import { useSearch } from './use-search.ts'

const TYPING_PAUSE_MS = 200
const SHOWN_PER_SESSION = 3

let lastTyped = ''

/** The field's text, and the query that it becomes once typing pauses. The address has it too, for Back and reload. */
function useTyped(given: URLSearchParams, link: (q: string) => string) {
  const [typed, setTyped] = useState(given.get('q') ?? lastTyped)
  const [q, setQ] = useState(typed.trim())
  useEffect(() => setTyped(given.get('q') ?? lastTyped), [given.get('q')])
  useLayoutEffect(() => {
    const timer = setTimeout(() => {
      setQ((lastTyped = typed).trim())
      history.replaceState(null, '', link(typed))
    }, TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return { typed, setTyped, q }
}

function bySession(results: SearchResult[] = []) {
  const groups = new Map<string, SearchResult[]>()
  for (const result of results) groups.set(result.sessionId, [...(groups.get(result.sessionId) ?? []), result])
  return [...groups]
}

const searchLink = (server: Server, session: string, q: string) =>
  server.link(`${session && `/s/${session}`}/search?${new URLSearchParams({ q })}`)

/** Searches every server or, with an `id`, that one session. */
export default function Search({ server: own, id, query }: ScreenProps) {
  const all = servers.value
  const { typed, setTyped, q } = useTyped(query, (text) => searchLink(own, id, text))
  const covered = id ? [own] : all
  const reachable = covered.filter((server) => !isOffline(server))
  const search = useSearch(reachable, id ? { q, session: id } : { q, perSession: SHOWN_PER_SESSION + 1 })
  const answers = q ? reachable.map((server) => ({ server, ...search.of(server) })) : []

  const field = useRef<HTMLInputElement>(null)
  // On the way back from a result, a phone's keyboard would cover the others.
  useLayoutEffect(() => {
    if (typed && matchMedia('(pointer: coarse)').matches) return
    field.current?.focus()
    field.current?.select()
  }, [])

  const exact = answers.filter(({ results, loose }) => results?.length && !loose)
  const shown = exact.length > 0 ? exact : answers.filter(({ results }) => results?.length)
  const unfinished = shown.filter(({ next, indexing }) => next && indexing === undefined)
  const busy = answers.filter((answer) => answer.busy)
  const slow = useAfter(busy.length > 0, 400)
  const machine = (server: Server) => (all.length > 1 ? nameOf(server) : undefined)

  return (
    <Screen title={id ? 'Search this session' : 'Search'} back={id ? own.link(`/s/${id}`) : undefined}>
      <form class="search-field" role="search" onSubmit={(event) => (event.preventDefault(), field.current?.blur())}>
        <SearchIcon />
        <input
          ref={field}
          class="input"
          type="search"
          aria-label="Search for"
          placeholder={id ? 'Search this session' : 'Search all sessions'}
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
            {nameOf(server)} could not be reached, so it is not searched. {offlineReason(server, Date.now())}
          </p>
        </div>
      ))}
      {answers.map(({ server, error }) => (
        <Failure
          key={server.url}
          message={error && `${nameOf(server)} could not be searched. ${error}`}
          retry={() => void search.ask(server)}
        />
      ))}
      {slow &&
        busy.map(({ server, indexing }) => {
          const where = machine(server) ? ` on ${machine(server)}` : ''
          const label =
            indexing === undefined ? `Searching${where}` : `Indexing${where}, ${indexing}% done. More may follow`
          return <Loading key={server.url} label={label} />
        })}
      {!q && (
        <Empty icon={SearchIcon} title="Find anything">
          <p>Messages, replies, commands, paths and output{id ? '' : ', in archived sessions too'}.</p>
        </Empty>
      )}
      {shown.length === 0 && busy.length === 0 && answers.some(({ error }) => !error) && (
        <Empty icon={SearchX} title="Nothing found">
          <p role="status">Try fewer words, or part of a word.</p>
        </Empty>
      )}
      {shown[0]?.loose && <p class="muted">Nothing has exactly this text. These have all its words.</p>}
      {shown
        .flatMap(({ server, results }) => bySession(results).map(([session, found]) => ({ server, session, found })))
        .sort((a, b) => (shown.length > 1 ? b.found[0]!.ts - a.found[0]!.ts : 0))
        .map(({ server, session, found }) => (
          <SessionResults
            key={`${server.url} ${session}`}
            server={server}
            machine={machine(server)}
            results={id ? found : found.slice(0, SHOWN_PER_SESSION)}
            rest={!id && found.length > SHOWN_PER_SESSION ? searchLink(server, session, q) : undefined}
          />
        ))}
      {unfinished.length > 0 && (
        <button
          class="button"
          disabled={unfinished.some((answer) => answer.busy)}
          onClick={() => unfinished.forEach(({ server }) => void search.ask(server, search.of(server)))}
        >
          Show more
        </button>
      )}
    </Screen>
  )
}
