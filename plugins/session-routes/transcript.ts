import type { FastifyInstance } from 'fastify'
import { Readable } from 'node:stream'
import { setImmediate as nextTick } from 'node:timers/promises'
import { IdParams, Transcript, TranscriptQuery } from '../../schemas/http.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses } from '../requests/index.ts'
import type { LogReader } from '../transcript-storage/index.ts'

interface PageRange {
  from: number
  to: number
  more?: boolean
}

/** The allocator reuses blocks of this size well. With larger ones, the process keeps about 20 MB more. */
const PIECE_BYTES = 96 * 1024
// One event to a line, so that it reads well in a terminal and with grep.
const OPENING = Buffer.from('{"events":[\n')
const BETWEEN = Buffer.from(',\n')

/** Read a piece at a time, so that a large page costs no more memory, and holds nothing up longer, than a small one. */
async function* streamPage(log: LogReader, id: string, { from, to, more }: PageRange, whole?: boolean) {
  const span = { from, to, bytes: PIECE_BYTES }
  if (from > to) yield OPENING
  let lead = OPENING
  for await (const entries of whole ? log.wholePages(id, span) : log.pages(id, span)) {
    yield Buffer.concat(entries.flatMap((entry, index) => [index === 0 ? lead : BETWEEN, entry]))
    lead = BETWEEN
    await nextTick()
  }
  yield `\n]${more === undefined ? '' : `,"more":${more}`}}\n`
}

async function choose(log: LogReader, { id, head }: Session, query: TranscriptQuery): Promise<PageRange> {
  if ((query.before ?? query.after ?? query.bytes) === undefined) return { from: 1, to: head }
  const { before = Infinity, after, bytes = MAX_FRAME_BYTES } = query
  const [first, last] = [(after ?? 0) + 1, Math.min(before - 1, head)]
  if (first > last) return { from: first, to: last, more: false }
  if (after === undefined) {
    const from = last + 1 - (await log.count(id, { from: last, to: first, bytes }))
    return { from, to: last, more: from > first }
  }
  const to = after + (await log.count(id, { from: first, to: last, bytes }))
  return { from: first, to, more: to < last }
}

export function addTranscriptRoute(app: FastifyInstance) {
  app.get<{ Querystring: TranscriptQuery }>('/v1/sessions/:id/transcript', {
    config: { anyMachine: true },
    schema: {
      tags: ['Transcript'],
      operationId: 'getTranscript',
      summary: 'The whole log, or the page next to a position',
      params: IdParams,
      querystring: TranscriptQuery,
      response: responses({ 200: Transcript }),
    },
    async handler({ chat, query }, reply) {
      const { before, after } = query
      if (before !== undefined && after !== undefined) {
        throw new Refusal(400, 'invalid_request', 'Give `before` or `after`, not both.')
      }
      reply.type('application/json; charset=utf-8')
      const { log } = app.storage
      const chosen = await choose(log, chat, query)
      return Readable.from(streamPage(log, chat.id, chosen, query.whole), { objectMode: false })
    },
  })
}
