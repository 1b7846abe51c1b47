import fp from 'fastify-plugin'
import { IdParams } from '../../schemas/http.ts'
import { HandBack, ImportList, ImportListQuery, ImportRequest } from '../../schemas/imports.ts'
import { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import { bookmarksIn } from './catch-up.ts'
import { Copies } from './copies.ts'
import { Follower } from './follower.ts'
import { Imports } from './imports.ts'
import { listExternal, originsIn } from './listing.ts'
import { Sources, type SourceOptions } from './sources.ts'

export type * from '../../schemas/external-sessions.ts'

const tags = ['Imports']
const params = IdParams
const DEFAULT_AGENT = 'claude'
const startsWork = ({ type }: { type: string }) => type === 'send' || type === 'resume_queue'

export default fp<SourceOptions>(
  async (app, options) => {
    const { lifecycle, storage } = app
    const sources = new Sources(options)
    const copies = new Copies(app, sources)
    const follower = new Follower(app, sources, copies)
    const imports = new Imports(app, sources, follower, copies)

    app.addHook('onReady', async () => copies.start())
    app.addHook('onClose', async () => {
      for (const { session } of lifecycle.inUse()) void copies.save(session.id)
      await copies.close()
    })
    // The follower's next poll could come too late for a backup.
    lifecycle.on('changed', ({ session, previous }) => {
      if (previous?.running && !session.running && sources.catchesUp(session.agent)) void copies.save(session.id)
    })

    lifecycle.extend({
      loaded: (live) => (sources.mayHaveMore(live.session) ? follower.follow(live) : undefined),
      async preparing(live, command) {
        if (!startsWork(command) || !sources.mayHaveMore(live.session)) return
        await copies.prepare(live.session.id)
        await follower.sync(live)
      },
      async starting(session) {
        if (sources.mayHaveMore(session)) await copies.prepare(session.id)
      },
      async commanded({ session }, command) {
        if (!startsWork(command) || !session.openInTerminal) return
        const message = 'This session is open in a terminal. Close it there, take it over, or fork it.'
        throw new Refusal(409, 'open_in_terminal', message)
      },
      async deleted({ id }) {
        await Promise.all([bookmarksIn(storage).delete(id), originsIn(storage).delete(id), copies.deleted(id)])
      },
    })

    typed(app).get('/v1/imports', {
      schema: {
        tags,
        operationId: 'listImports',
        summary: 'List the sessions that were started outside Holdfast',
        querystring: ImportListQuery,
        response: responses({ 200: ImportList }),
      },
      handler: async ({ query: { agent = DEFAULT_AGENT, ...page } }) =>
        listExternal(app, await sources.open(agent), { agent, ...page }),
    })

    typed(app).post('/v1/imports', {
      schema: {
        tags,
        operationId: 'importSession',
        summary: 'Import one with its whole history. Asked again, it gives the same session, caught up',
        body: ImportRequest,
        response: responses({ 200: Session }),
      },
      handler: ({ body }) => imports.adopt(body.agent ?? DEFAULT_AGENT, body.agentSessionId),
    })

    typed(app).post('/v1/sessions/:id/fork', {
      schema: {
        tags,
        operationId: 'forkSession',
        summary: 'Make a new session that goes on from a copy of this conversation',
        params,
        response: responses({ 201: Session }),
      },
      handler: async (request, reply) => reply.code(201).send(await imports.fork(request.chat)),
    })

    typed(app).post('/v1/sessions/:id/take-over', {
      schema: {
        tags,
        operationId: 'takeOver',
        summary: 'End the process that has this session open in a terminal. Ask the user first',
        params,
        response: responses({ 200: Session }),
      },
      handler: (request) => imports.takeOver(request.chat),
    })

    typed(app).post('/v1/sessions/:id/hand-back', {
      schema: {
        tags,
        operationId: 'handBack',
        summary: "End the session's idle agent, and get the command that continues it in a terminal",
        params,
        response: responses({ 200: HandBack }),
      },
      handler: (request) => imports.handBack(request.chat),
    })
  },
  { name: 'imports', dependencies: ['access', 'session-lifecycle'] },
)
