import type { Session } from '../../../schemas/session.ts'
import { pinsOf } from '../../../lib/pins.ts'
import { sessionNotFound } from '../../../lib/refusal.ts'
import { inInbox, isPlanned } from '../../../lib/session-state.ts'
import { pageOf, type SessionReader } from '../../transcript-storage/index.ts'
import type { CopiedRecord } from '../record.ts'

/** Another machine's session, as every member holds it in memory: so a list never waits for PostgreSQL. */
export interface SessionRow {
  key: string
  /** Its owner's id. */
  member: string
  version: number
  serial: number
  record: CopiedRecord
  /** As this server shows it. */
  session: Session
  /** PostgreSQL no longer has it, and nobody has deleted it. */
  lost?: boolean
}

const ACTIVITY = [
  'background',
  'tasks',
  'continuing',
  'importing',
  'openInTerminal',
  'waitsInTerminal',
  'turnStartedAt',
] as const

/** How a session looks while its machine is away. What it was doing may be long over, and nothing can be answered. */
export function asAway(session: Session): Session {
  const away: Session = { ...session, away: true, running: false, status: 'idle' }
  for (const field of ACTIVITY) delete away[field]
  return away
}

function matches({ session, record }: SessionRow, query: Parameters<SessionReader['list']>[0]) {
  const { archived = false, inbox, status, folders, updatedBefore = Infinity, idPrefix = '' } = query
  return (
    (inbox ? inInbox(record.session) : session.archived === archived) &&
    session.status === (status ?? session.status) &&
    session.updatedAt < updatedBefore &&
    session.id.startsWith(idPrefix) &&
    (!folders || folders.some((folder) => folder === session.cwd || folder === session.repository))
  )
}

const markOf = ({ session: { id, head }, serial, record }: SessionRow) => ({ id, serial, head, bytes: record.bytes })

export function rowIn(rows: Map<string, SessionRow>, id: string) {
  const row = rows.get(id)
  if (!row) throw sessionNotFound()
  return row
}

export function sessionReader(rows: Map<string, SessionRow>): SessionReader {
  const newestFirst = () => [...rows.values()].sort((a, b) => b.serial - a.serial)
  return {
    async get<Work>(id: string) {
      const { session, record } = rowIn(rows, id)
      return { session, pins: pinsOf(record.open), active: false, work: record.open as Work }
    },
    list: async (query) =>
      pageOf(
        [...rows.values()].filter((row) => matches(row, query)),
        query,
      ),
    mark: async (id) => markOf(rowIn(rows, id)),
    // One that its owner has yet to make has no log to index.
    marks: async () => newestFirst().flatMap((row) => (isPlanned(row.session) ? [] : markOf(row))),
    titles: async () =>
      newestFirst().map(({ serial, session: { id, title, updatedAt } }) => ({ id, serial, title, updatedAt })),
  }
}
