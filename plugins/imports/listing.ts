import type { FastifyInstance } from 'fastify'
import type { ImportList, ImportListQuery, NewestMessages, OutsideSession } from '../../schemas/imports.ts'
import { cut, oneLine } from '../../lib/text.ts'
import type { Storage } from '../transcript-storage/index.ts'
import { othersAmong } from './catch-up.ts'
import type { Described, Listed, ExternalSessions } from '../../schemas/external-sessions.ts'

/** How many sessions are described concurrently. */
const AT_ONCE = 32

type SortKey = Pick<Listed, 'updatedAt' | 'agentSessionId'>

const newestFirst = (a: SortKey, b: SortKey) =>
  b.updatedAt - a.updatedAt || +(a.agentSessionId > b.agentSessionId) - +(a.agentSessionId < b.agentSessionId)
const parseCursor = (cursor: string) => ({ updatedAt: parseInt(cursor), agentSessionId: cursor.replace(/^\d+-/, '') })

export const titleOf = ({ title }: Described) => oneLine(title, 80)

/** The agent's id that each imported session came from. Its other ids, and other sessions', were given in Holdfast. */
export const originsIn = (storage: Storage) => storage.keyValues<string>('import-origins')

export async function listExternal(
  { storage, lifecycle }: FastifyInstance,
  external: ExternalSessions,
  { agent, limit = 100, cursor }: ImportListQuery & { agent: string },
): Promise<ImportList> {
  const [all, holders = []] = await Promise.all([external.list(), external.holders?.()])
  const origins = originsIn(storage)

  async function show(listed: Listed): Promise<OutsideSession | undefined> {
    const { agentSessionId, updatedAt } = listed
    const sessionId = await storage.sessions.knownAs(agent, agentSessionId)
    const view = sessionId === undefined ? undefined : await lifecycle.view(sessionId)
    if (view && (await origins.get(view.session.id)) !== agentSessionId) return undefined
    const described = await listed.describe()
    const openInTerminal = othersAmong(holders, agentSessionId, !!view?.hasAgent).length > 0 || undefined
    return (
      described && {
        agentSessionId,
        cwd: described.cwd,
        title: titleOf(described),
        updatedAt,
        openInTerminal,
        sessionId,
      }
    )
  }

  for (const listed of all) listed.updatedAt = Math.max(0, Math.floor(listed.updatedAt) || 0)
  const after = cursor && parseCursor(cursor)
  const rest = all.filter((listed) => !after || newestFirst(after, listed) < 0).sort(newestFirst)
  const imports: OutsideSession[] = []
  while (rest.length > 0 && imports.length <= limit) {
    const shown = await Promise.all(rest.splice(0, Math.min(AT_ONCE, limit + 1 - imports.length)).map(show))
    imports.push(...shown.filter((session) => session !== undefined))
  }
  const last = imports.length > limit ? imports[limit - 1] : undefined
  return { imports: imports.slice(0, limit), next: last && `${last.updatedAt}-${last.agentSessionId}` }
}

const NEWEST = { messages: 10, length: 8000 }

/** The last that the user and the agent said to each other. */
export async function newestMessages(external: ExternalSessions, agentSessionId: string): Promise<NewestMessages> {
  const events = (await external.newest?.(agentSessionId)) ?? []
  const messages = events.flatMap((event) => {
    if ((event.type !== 'user_message' && event.type !== 'assistant_text') || event.parent || !event.text) return []
    const { type, text } = event
    return { type, text: text.length > NEWEST.length ? `${cut(text, NEWEST.length)}…` : text }
  })
  return { messages: messages.slice(-NEWEST.messages) }
}
