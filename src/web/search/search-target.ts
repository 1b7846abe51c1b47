import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Item } from '../../client/index.ts'

/** The place that a link leads to: an event, and the text in it that a search found. */
export interface SearchTarget {
  pos: number
  text: string
}

/** Set only within the items that hold the place. They show what they would otherwise fold away or leave out. */
export const SearchTargetContext = createContext<SearchTarget | undefined>(undefined)
export const useSearchTarget = () => useContext(SearchTargetContext)

/** What was searched for, and in which session if not in all. */
export interface SearchScope {
  q: string
  session: string
}

export const searchPath = ({ q, session }: SearchScope) =>
  `${session && `/s/${session}`}/search?${new URLSearchParams({ q })}`

export const linkTo = (sessionId: string, { pos, text }: SearchTarget, { q, session }: SearchScope) =>
  `/s/${sessionId}?${new URLSearchParams({ at: String(pos), text, q, in: session ? 'session' : 'all' })}`

/** The search that a link made by `linkTo` came from. */
export const backToSearch = (sessionId: string, query: URLSearchParams) =>
  searchPath({ q: query.get('q') ?? '', session: query.get('in') === 'session' ? sessionId : '' })

export function searchTargetIn(query: URLSearchParams): SearchTarget | undefined {
  const at = query.get('at') ?? ''
  return /^[1-9]\d{0,9}$/.test(at) ? { pos: Number(at), text: query.get('text') ?? '' } : undefined
}

export const containsEvent = (item: Item, pos?: number): boolean =>
  item.pos === pos ||
  (pos !== undefined &&
    ((item.kind === 'tool' && item.result?.pos === pos) ||
      ('children' in item && item.children.some((child) => containsEvent(child, pos)))))

/** A snippet has a space for any run of white space, and between blocks, where the page has none. */
export const patternOf = ({ text }: SearchTarget) =>
  new RegExp(
    text.replace(/[^\p{L}\p{N} ]/gu, (sign) => `\\u{${sign.codePointAt(0)!.toString(16)}}`).replace(/ +/g, '\\s*') ||
      '[]',
    'gu',
  )
