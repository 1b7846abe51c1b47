import fp from 'fastify-plugin'
import { Readable } from 'node:stream'
import { IdParams } from '../../schemas/http.ts'
import { ExportQuery } from '../../schemas/search.ts'
import type { Session } from '../../schemas/session.ts'
import { responses, Bytes, typed } from '../requests/index.ts'
import { cut } from '../../lib/text.ts'

const FORMATS = {
  markdown: { mime: 'text/markdown', extension: 'md', load: () => import('./markdown.ts') },
  ndjson: { mime: 'application/x-ndjson', extension: 'ndjson', load: () => import('./ndjson.ts') },
}

/** Only letters, digits and dashes, so that it is one plain file name on every system and in every shell. */
function nameOf({ id, title }: Session, unwanted: RegExp) {
  const words = cut(title.normalize().toLowerCase(), 50).split(unwanted)
  return [...words.filter(Boolean), id.slice(0, 8)].join('-')
}

export default fp(
  async (app) => {
    typed(app).get('/v1/sessions/:id/export', {
      schema: {
        tags: ['Transcript'],
        operationId: 'exportSession',
        summary: 'The whole session as a file, with nothing shortened',
        produces: Object.values(FORMATS).map(({ mime }) => mime),
        params: IdParams,
        querystring: ExportQuery,
        response: responses({ 200: Bytes }),
      },
      config: { anyMachine: true, needs: 'read' },
      async handler({ chat: session, query }, reply) {
        const { mime, extension, load } = FORMATS[query.format ?? 'markdown']
        const { default: write } = await load()
        const ascii = `${nameOf(session, /[^a-z\d]+/)}.${extension}`
        const name = encodeURIComponent(`${nameOf(session, /[^\p{L}\p{M}\p{N}]+/u)}.${extension}`)
        reply.type(`${mime}; charset=utf-8`)
        reply.header('content-disposition', `attachment; filename="${ascii}"; filename*=UTF-8''${name}`)
        return Readable.from(write(app.directory, session), { objectMode: false })
      },
    })
  },
  { name: 'export', dependencies: ['access', 'session-routes'] },
)
