import { Type, type Static } from '@sinclair/typebox'
import { MissingSessions } from './http.ts'
import { named, oneOf, optionalCount, optionalFlag, optionalText, time } from './shapes.ts'
import { MAX_SEARCH_LENGTH } from './limits.ts'

export const SearchQuery = Type.Object({
  q: Type.String({
    maxLength: MAX_SEARCH_LENGTH,
    description: 'Plain text, found inside words too. Case, accents and the kind of white space do not count',
  }),
  limit: optionalCount('Results per page; 50 by default', 1, 1000),
  cursor: Type.Optional(
    Type.String({ pattern: '^[01]-\\d{1,15}-\\d{1,9}-\\d{1,9}$', description: 'The `next` of a page' }),
  ),
  session: optionalText('Search only the session with this id'),
  perSession: optionalCount('At most so many results from one session', 1, 1000),
  wait: optionalCount('Wait at most so many milliseconds for the index. By default, as long as it takes', 0, 600_000),
})
export type SearchQuery = Static<typeof SearchQuery>

export const SearchResult = named('SearchResult', {
  sessionId: Type.String(),
  pos: Type.Integer({ description: 'The event that matches' }),
  snippet: Type.String({ description: 'One line of plain text around the match' }),
  matches: Type.Array(named('TextRange', { start: Type.Integer(), end: Type.Integer() }), {
    description: 'Where in the snippet, in UTF-16 units, ascending',
  }),
  type: Type.String({ description: "The event's type, or `title` for the session's title, which has `pos` 1" }),
  ts: time('When the event happened'),
  abandoned: optionalFlag('It is in a turn that a rewind has abandoned'),
  title: Type.String({ description: "The session's" }),
  cwd: Type.String({ description: "The session's" }),
})
export type SearchResult = Static<typeof SearchResult>

export const SearchResults = named('SearchResults', {
  results: Type.Array(SearchResult, {
    description: 'One per event: the session that was made last comes first, and in it the newest event',
  }),
  next: optionalText('The cursor of the next page, if there is one'),
  loose: optionalFlag('No event has the text as it was typed. These have all its words, near each other'),
  missing: Type.Optional(MissingSessions),
  indexing: Type.Optional(
    Type.Integer({ description: '`wait` ran out, so results may be missing: how much is indexed, in percent' }),
  ),
})
export type SearchResults = Static<typeof SearchResults>

export const ExportFormat = oneOf(['markdown', 'ndjson'], { description: '`markdown` by default' })
export type ExportFormat = Static<typeof ExportFormat>

export const ExportQuery = Type.Object({ format: Type.Optional(ExportFormat) })
