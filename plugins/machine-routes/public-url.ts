import type { FastifyInstance } from 'fastify'
import { Addresses, PublicUrl, PublicUrlCheck } from '../../schemas/machine.ts'
import { normalisePublicUrl } from '../access/index.ts'
import { responses, typed } from '../requests/index.ts'
import { checkLeadsHere } from './url-check.ts'

const tags = ['Machine']

export function addAddressRoutes(app: FastifyInstance, save?: (url: string) => Promise<void>) {
  typed(app).get('/v1/addresses', {
    schema: {
      tags,
      operationId: 'getAddresses',
      summary: 'How this server can be reached',
      response: responses({ 200: Addresses }),
    },
    handler: async () => app.address.describe(),
  })

  typed(app).post('/v1/public-url/check', {
    schema: {
      tags,
      operationId: 'checkPublicUrl',
      summary: 'Check that an address leads to this server, for sockets too',
      body: PublicUrl,
      response: responses({ 200: PublicUrlCheck }),
    },
    handler: async (request) => checkLeadsHere(app, normalisePublicUrl(request.body.url)),
  })

  typed(app).put('/v1/public-url', {
    schema: {
      tags,
      operationId: 'setPublicUrl',
      summary: 'Check that an address leads to this server, then use and save it',
      body: PublicUrl,
      response: responses({ 200: Addresses }),
    },
    async handler(request) {
      const url = normalisePublicUrl(request.body.url)
      await checkLeadsHere(app, url)
      await save?.(url)
      app.address.publicUrl = url
      return app.address.describe()
    },
  })
}
