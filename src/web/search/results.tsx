import { ago, baseName } from '../../../lib/display/format.ts'
import { titleOf } from '../../../lib/display/session.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { SearchResult } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { linkTo } from './search-target.ts'

const KINDS: Record<string, string> = {
  session_init: 'Folder',
  user_message: 'You',
  message_queued: 'Queued',
  assistant_text: 'Reply',
  thinking: 'Thought',
  tool_call: 'Tool',
  tool_result: 'Output',
  approval_request: 'Request',
  notice: 'Notice',
}

function Result({ server, result }: { server: Server; result: SearchResult }) {
  const { sessionId, pos, snippet, matches, type, ts } = result
  const marked = matches.map(({ start, end }) => snippet.slice(start, end))
  const text = marked.reduce((longest, each) => (each.length > longest.length ? each : longest), '')
  return (
    <a class="row result" href={server.link(linkTo(sessionId, { pos, text }))}>
      <span class="result-about">
        {KINDS[type] ?? 'Event'}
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
  machine?: string
  results: SearchResult[]
  /** Leads to the rest of this session's results, if some are left out. */
  rest?: string
}

export function SessionResults({ server, machine, results, rest }: SessionResultsProps) {
  const title = titleOf(results[0]!)
  return (
    <section class="results">
      <h2 class="clip">{title}</h2>
      <p class="clip">{[machine, baseName(results[0]!.cwd)].filter(Boolean).join(' · ')}</p>
      <div class="group">
        {results.map((result) => (
          <Result key={result.pos} server={server} result={result} />
        ))}
        {rest && (
          <a class="row link" href={rest}>
            All results in this session
          </a>
        )}
      </div>
    </section>
  )
}
