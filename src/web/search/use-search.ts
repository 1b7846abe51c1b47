import { useEffect, useRef, useState } from 'preact/hooks'
import type { SearchQuery, SearchResults } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import type { Server } from '../server.ts'
import { viewOf } from '../ui/store.ts'

/** While a server builds its index, it shows what it has this often. */
const WAIT_MS = 2000
const TIMEOUT_MS = 60_000

interface SearchState extends Partial<SearchResults> {
  busy: boolean
  error?: string
}

export type Responses = Map<Server, SearchState>

/**
 * Asks each server by itself, so that a slow one holds up no other. Old results stay until new ones come.
 * `resumed` has earlier responses to the first query, with all their pages.
 */
export function useSearch(servers: Server[], query: SearchQuery, resumed?: Responses) {
  const [responses, setResponses] = useState<Responses>(resumed ?? new Map())
  const answered = useRef(resumed)
  const asking = useRef(new Map<Server, AbortController>())
  const tell = (server: Server, response: SearchState, keep?: boolean) =>
    setResponses((known) => new Map(known).set(server, { ...(keep && known.get(server)), ...response }))

  /** With `before`, for the page that follows it. */
  async function ask(server: Server, before?: SearchState) {
    const aborter = new AbortController()
    asking.current.get(server)?.abort()
    asking.current.set(server, aborter)
    tell(server, { busy: true, error: undefined }, true)
    const asked = before ? { ...query, cursor: before.next } : { ...query, wait: WAIT_MS }
    try {
      for (let busy = true; busy;) {
        const page = await server.client.search(asked, { aborter, timeout: TIMEOUT_MS })
        if (aborter.signal.aborted) return
        busy = page.indexing !== undefined
        tell(server, { ...page, results: [...(before?.results ?? []), ...page.results], busy })
      }
    } catch (error) {
      if (!aborter.signal.aborted) tell(server, { ...before, busy: false, error: errorText(error) })
    }
  }

  useEffect(() => {
    const unanswered = servers.filter((server) => answered.current?.get(server)?.busy !== false)
    answered.current = undefined
    if (query.q) for (const server of unanswered) void ask(server)
    else {
      setResponses(new Map())
      // An empty search has a server get its index ready while the user types.
      for (const { client } of servers) client.search(query).catch(() => {})
    }
    return () => asking.current.forEach((aborter) => aborter.abort())
  }, [query.q, query.session, servers.length, ...servers])

  // A server that is back is asked again, even if it was gone too briefly to count as offline.
  const live = servers.filter(({ sessions }) => viewOf(sessions).live)
  useEffect(() => {
    for (const server of live) if (query.q && responses.get(server)?.error) void ask(server)
  }, [live.length, ...live])

  return { of: (server: Server): SearchState => responses.get(server) ?? { busy: true }, ask, responses }
}
