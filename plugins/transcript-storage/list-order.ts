// The order and the cursors of the list, for sessions that are in memory. SQLite has the same in `sqlite/sessions.ts`.
import type { SessionList } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'

export const PAGE_SIZE = 100
/** Before every session. */
export const FIRST_CURSOR = '2-0-0'

interface Listed {
  session: Session
  serial: number
}

const keyOf = ({ session, serial }: Listed) => [Number(session.status === 'waiting'), session.updatedAt, serial]
const compare = (a: number[], b: number[]) => b[0]! - a[0]! || b[1]! - a[1]! || b[2]! - a[2]!

/** The page of these that follows the cursor. With `hasMore`, others come after them. */
export function pageOf(all: Listed[], { limit = PAGE_SIZE, cursor = FIRST_CURSOR }, hasMore = false): SessionList {
  const start = cursor.split('-').map(Number)
  const rest = all
    .map((listed) => ({ session: listed.session, key: keyOf(listed) }))
    .filter(({ key }) => compare(start, key) < 0)
    .sort((a, b) => compare(a.key, b.key))
  const page = rest.slice(0, limit)
  const next = hasMore || rest.length > limit ? page.at(-1)?.key.join('-') : undefined
  return { sessions: page.map(({ session }) => session), next }
}
