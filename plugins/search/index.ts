import fp from 'fastify-plugin'
import { join } from 'node:path'
import { SearchQuery, SearchResults } from '../../schemas/search.ts'
import { responses, typed } from '../requests/index.ts'
import { Indexer } from './indexer.ts'
import { search } from './search.ts'
import { Titles } from './titles.ts'

/** The first is in no text, so it opens every part of the index. The second has results, whose code is slow the first time. */
const WARM_UPS = ['zqxjvk', 'the']

export default fp<{ data: string }>(
  async (app, { data }) => {
    const { directory } = app
    const indexer = new Indexer(directory, join(data, 'search'), app.log)
    const titles = new Titles(directory.sessions)
    const sources = { sessions: directory.sessions, indexer, titles }
    directory.on('changed', (session) => titles.changed(session))
    directory.on('deleted', () => titles.changed())
    directory.on('logged', () => indexer.changed())
    directory.includeInWipes((serial) => indexer.erase(serial))
    app.addHook('onClose', () => indexer.close())

    typed(app).get('/v1/search', {
      config: { needs: 'read' },
      schema: {
        tags: ['Search'],
        operationId: 'search',
        summary: 'Find text in every session, archived ones too',
        querystring: SearchQuery,
        response: responses({ 200: SearchResults }),
      },
      async handler({ query }, reply) {
        // Catching up and opening the index take far longer than a search.
        if (!query.q) for (const q of WARM_UPS) search(sources, { ...query, q }).catch(() => {})
        const wanted = new AbortController()
        reply.raw.once('close', () => wanted.abort())
        const missing = await directory.missing()
        return { ...(await search(sources, query, wanted.signal)), missing }
      },
    })
  },
  { name: 'search', dependencies: ['access', 'session-directory'] },
)
