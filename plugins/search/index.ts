import fp from 'fastify-plugin'
import { join } from 'node:path'
import { SearchQuery, SearchResults } from '../../schemas/search.ts'
import { responses, typed } from '../requests/index.ts'
import { Indexer } from './indexer.ts'
import { search } from './search.ts'

export default fp<{ data: string }>(
  async (app, { data }) => {
    const { storage, lifecycle } = app
    const indexer = new Indexer(storage, join(data, 'search'), app.log)
    lifecycle.on('changed', ({ events }) => events.length > 0 && indexer.changed())
    storage.eraser.include((serial) => indexer.erase(serial))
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
      handler({ query }, reply) {
        const wanted = new AbortController()
        reply.raw.once('close', () => wanted.abort())
        return search(storage, indexer, query, wanted.signal)
      },
    })
  },
  { name: 'search', dependencies: ['access', 'session-lifecycle'] },
)
