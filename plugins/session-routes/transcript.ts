import type { FastifyInstance } from 'fastify'
import { Readable } from 'node:stream'
import { setImmediate as nextTick } from 'node:timers/promises'
import { IdParams, Transcript, TranscriptQuery } from '../../schemas/http.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Skipped } from '../../schemas/outline.ts'
import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses } from '../requests/index.ts'
import { logSeenBy, type VisibleLog } from '../shares/index.ts'

interface Page {
  /** Ascending. Only a folded page has several. */
  runs: { from: number; to: number }[]
  more?: boolean
  skipped?: Skipped
}

/** The allocator reuses blocks of this size well. With larger ones, the process keeps about 20 MB more. */
const PIECE_BYTES = 96 * 1024
// One event to a line, so that it reads well in a terminal and with grep, and can be parsed while it arrives.
const OPENING = Buffer.from('{"events":[\n')
const BETWEEN = Buffer.from(',\n')

/** Read a piece at a time, so that a large page costs no more memory, and holds nothing up longer, than a small one. */
async function* streamPage(log: VisibleLog, id: string, { runs, ...rest }: Page, whole?: boolean) {
  let lead = OPENING
  for (const run of runs) {
    const span = { ...run, bytes: PIECE_BYTES }
    for await (const entries of whole ? log.wholePages(id, span) : log.pages(id, span)) {
      yield Buffer.concat(entries.flatMap((entry, index) => [index === 0 ? lead : BETWEEN, entry]))
      lead = BETWEEN
      await nextTick()
    }
  }
  if (lead === OPENING) yield OPENING
  const fields = JSON.stringify(rest).slice(1, -1)
  yield `\n]${fields && `,${fields}`}}\n`
}

async function choose(log: VisibleLog, { id, head }: Session, query: TranscriptQuery): Promise<Page> {
  const { before = Infinity, after, bytes = MAX_FRAME_BYTES, folded } = query
  if (!folded && (query.before ?? after ?? query.bytes) === undefined) return { runs: [{ from: 1, to: head }] }
  const [first, last] = [(after ?? 0) + 1, Math.min(before - 1, head)]
  if (first > last) return { runs: [], more: false }
  if (query.all) return { runs: [{ from: first, to: last }], more: false }
  const span = after === undefined ? { from: last, to: first, bytes } : { from: first, to: last, bytes }
  if (folded) return (await import('./folded-page.ts')).foldedPage(log, id, span)
  const count = await log.count(id, span)
  const run = after === undefined ? { from: last + 1 - count, to: last } : { from: first, to: after + count }
  return { runs: [run], more: count <= last - first }
}

export function addTranscriptRoute(app: FastifyInstance) {
  app.get<{ Querystring: TranscriptQuery }>('/v1/sessions/:id/transcript', {
    config: { anyMachine: true, needs: 'share' },
    schema: {
      tags: ['Transcript'],
      operationId: 'getTranscript',
      summary: 'The whole log, or the page next to a position',
      params: IdParams,
      querystring: TranscriptQuery,
      response: responses({ 200: Transcript }),
    },
    async handler({ chat, query, credential }, reply) {
      const { before, after } = query
      if (before !== undefined && after !== undefined) {
        throw new Refusal(400, 'invalid_request', 'Give `before` or `after`, not both.')
      }
      reply.type('application/json; charset=utf-8')
      const log = logSeenBy(credential, app.directory.log)
      const chosen = await choose(log, chat, query)
      return Readable.from(streamPage(log, chat.id, chosen, query.whole), { objectMode: false })
    },
  })
}
