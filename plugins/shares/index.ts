import fp from 'fastify-plugin'
import { IdParams } from '../../schemas/http.ts'
import { NewShare, ShareLink, ShareList, ShareParams } from '../../schemas/shares.ts'
import { NoContent, responses, typed } from '../requests/index.ts'
import { Shares } from './shares.ts'
import { paceRequests, type Viewers } from './viewers.ts'

export { blobForViewer, logSeenBy, type VisibleLog } from './reading.ts'
export { redactFrame, redactSession } from './redact.ts'
export type { ShareViewer } from './viewers.ts'

declare module 'fastify' {
  interface FastifyInstance {
    viewers: Viewers
  }
}

const tags = ['Access']
/** Every member of a fleet has every share, so a link can be ended while its session's machine is away. */
const config = { anyMachine: true }

/** Links that let others watch one session. */
export default fp(
  async (app) => {
    const shares = new Shares(app)
    app.addHook('onReady', async () => void shares.sweep())
    app.addHook('onClose', async () => shares.close())
    app.decorate('viewers', shares.viewers)
    app.credentials.sources.push((tokenHash) => shares.find(tokenHash))
    app.directory.includeInWipes((_, id) => shares.wipe(id))
    paceRequests(app)

    typed(app).post('/v1/sessions/:id/shares', {
      config,
      schema: {
        tags,
        operationId: 'createShare',
        summary: "Make a link with which anyone can read the session's whole transcript, live, until it expires",
        params: IdParams,
        body: NewShare,
        optionalBody: true,
        response: responses({ 201: ShareLink }),
      },
      async preValidation(request) {
        request.body ??= {}
      },
      handler: async ({ chat, body, credential }, reply) =>
        reply.code(201).send(await shares.create(chat, body, credential)),
    })

    typed(app).get('/v1/sessions/:id/shares', {
      config,
      schema: {
        tags,
        operationId: 'listShares',
        summary: "List a session's links, and who is watching",
        params: IdParams,
        response: responses({ 200: ShareList }),
      },
      handler: async ({ chat }) => ({ shares: await shares.list(chat.id) }),
    })

    typed(app).delete('/v1/sessions/:id/shares/:share', {
      config,
      schema: {
        tags,
        operationId: 'endShare',
        summary: 'End a link, and close its sockets',
        params: ShareParams,
        response: responses({ 204: NoContent }),
      },
      async handler({ chat, params }, reply) {
        await shares.end(chat.id, params.share)
        return reply.code(204).send(null)
      },
    })
  },
  { name: 'shares', dependencies: ['access', 'session-directory', 'sockets'] },
)
