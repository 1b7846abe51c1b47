import type { FastifyInstance } from 'fastify'
import { cut } from '../../lib/text.ts'
import { isPrompt, timeOf } from '../../lib/turns.ts'
import { abandonedRanges, isAbandoned } from '../../lib/visibility.ts'
import type { LoggedEvent } from '../../schemas/events.ts'
import { IdParams } from '../../schemas/http.ts'
import { Outline, OutlineQuery } from '../../schemas/outline.ts'
import type { Session } from '../../schemas/session.ts'
import { responses } from '../requests/index.ts'
import { parseEntry, type LogReader } from '../transcript-storage/index.ts'

const TEXT_LENGTH = 200
const BATCH = 128

function promptOf(event: LoggedEvent) {
  if (event.type === 'notice' && event.code === 'event_damaged') return { text: event.text, damaged: true }
  if (event.type !== 'user_message' || !isPrompt(event)) return undefined
  const text = event.text.trim() || (event.attachments ?? []).map(({ name, mime }) => name ?? mime).join(', ')
  return { text: cut(text, TEXT_LENGTH) }
}

/** A session's prompts. It reads only the user's messages, however much the agent did between them. */
async function readOutline(log: LogReader, session: Session, query: OutlineQuery): Promise<Outline> {
  const { limit = 100 } = query
  const abandoned = abandonedRanges(session.rewinds ?? [])
  const prompts: Outline['prompts'] = []
  let before = Math.min(query.before ?? Infinity, session.head + 1)
  while (before > 1 && prompts.length <= limit) {
    const events = (await log.messages(session.id, { before, limit: BATCH })).map(parseEntry)
    for (const event of events) {
      const prompt = promptOf(event)
      if (prompt && !isAbandoned(abandoned, event.pos)) prompts.push({ pos: event.pos, ...prompt, at: timeOf(event) })
    }
    before = events.length < BATCH ? 0 : events.at(-1)!.pos
  }
  return { prompts: prompts.slice(0, limit).reverse(), more: prompts.length > limit }
}

export function addOutlineRoute(app: FastifyInstance) {
  app.get<{ Querystring: OutlineQuery }>('/v1/sessions/:id/outline', {
    config: { anyMachine: true, needs: 'read' },
    schema: {
      tags: ['Transcript'],
      operationId: 'getOutline',
      summary: "A session's prompts, and where each is in the log",
      params: IdParams,
      querystring: OutlineQuery,
      response: responses({ 200: Outline }),
    },
    handler: ({ chat, query }) => readOutline(app.directory.log, chat, query),
  })
}
