import type { FastifyInstance } from 'fastify'
import { Readable } from 'node:stream'
import { setImmediate as nextTick } from 'node:timers/promises'
import { IdParams, Transcript, TranscriptQuery } from '../../schemas/http.ts'
import { MAX_FRAME_BYTES } from '../../schemas/limits.ts'
import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../refusal.ts'
import { answers } from '../requests/typed.ts'
import type { LogReader } from '../transcript-storage/log-reader.ts'
import type { Entry } from '../transcript-storage/ring.ts'

// One event to a line, so that it reads well in a terminal and with grep.
const OPENING = Buffer.from('{"events":[\n')
const BETWEEN = Buffer.from(',\n')
const joined = (entries: Entry[]) => entries.flatMap((entry) => [BETWEEN, entry]).slice(1)

async function* wholeLog(log: LogReader, { id, head }: Session) {
  let lead = OPENING
  for await (const entries of log.pages(id, { from: 1, to: head, bytes: MAX_FRAME_BYTES })) {
    yield Buffer.concat([lead, ...joined(entries)])
    lead = BETWEEN
    await nextTick()
  }
  yield '\n]}\n'
}

async function page(log: LogReader, { id, head }: Session, query: TranscriptQuery) {
  const { before = Infinity, after, bytes = MAX_FRAME_BYTES } = query
  const [first, last] = [(after ?? 0) + 1, Math.min(before - 1, head)]
  const span = after === undefined ? { from: last, to: first } : { from: first, to: last }
  const entries = first <= last ? await log.read(id, { ...span, bytes }) : []
  if (after === undefined) entries.reverse()
  return Buffer.concat([OPENING, ...joined(entries), Buffer.from(`\n],"more":${entries.length <= last - first}}\n`)])
}

export function addTranscriptRoute(app: FastifyInstance) {
  app.get<{ Params: { id: string }; Querystring: TranscriptQuery }>('/v1/sessions/:id/transcript', {
    schema: {
      tags: ['Transcript'],
      operationId: 'getTranscript',
      summary: 'The whole log, or the page next to a position',
      params: IdParams,
      querystring: TranscriptQuery,
      response: answers({ 200: Transcript }),
    },
    async handler({ params, query }, reply) {
      const { before, after, bytes } = query
      if (before !== undefined && after !== undefined) {
        throw new Refusal(400, 'invalid_request', 'Give `before` or `after`, not both.')
      }
      const session = await app.lifecycle.get(params.id)
      reply.type('application/json; charset=utf-8')
      if ((before ?? after ?? bytes) !== undefined) return page(app.storage.log, session, query)
      return Readable.from(wholeLog(app.storage.log, session), { objectMode: false })
    },
  })
}
