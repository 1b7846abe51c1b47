import fp from 'fastify-plugin'
import { join } from 'node:path'
import { IdParams } from '../../schemas/http.ts'
import {
  CheckoutProgress,
  RemoveWorktreeQuery,
  Worktree,
  WorktreeList,
  WorktreeParams,
} from '../../schemas/worktrees.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { followBranch } from './branch.ts'
import { Worktrees } from './worktrees.ts'

declare module 'fastify' {
  interface FastifyInstance {
    worktrees: Pick<Worktrees, 'taskOf'>
  }
}

const tags = ['Sessions']

export default fp<{ data: string; env: NodeJS.ProcessEnv }>(
  async (app, { data, env }) => {
    const { lifecycle } = app
    const worktrees = new Worktrees(join(data, 'worktrees'), env, app)
    app.decorate('worktrees', worktrees)

    lifecycle.extend({
      async creating(session, request) {
        await worktrees.arrive(session)
        if (request?.worktree) await worktrees.create(session, request.id)
      },
      loaded: (live) => (live.session.repository ? followBranch(app, worktrees, live) : undefined),
      deleted: (session) => worktrees.leave(session),
    })
    lifecycle.on('changed', ({ session, previous }) => previous || worktrees.arrived(session.id))
    app.addHook('onReady', () => worktrees.recover().catch((error: unknown) => app.log.error(error)))
    app.addHook('preClose', () => worktrees.close())

    typed(app).get('/v1/sessions/:id/worktree', {
      schema: {
        tags,
        operationId: 'getWorktree',
        summary: "Whether the session's worktree holds work that is nowhere else",
        params: IdParams,
        response: responses({ 200: Worktree }),
      },
      async handler({ chat: session }) {
        const record = await worktrees.recordOf(session)
        if (!record) throw new Refusal(404, 'no_worktree', 'This session has no worktree of its own.')
        return worktrees.describe(record, session)
      },
    })

    typed(app).get('/v1/checkouts/:id', {
      schema: {
        tags,
        operationId: 'getCheckoutProgress',
        summary: 'How far the worktree of a new session has come, by the `id` of the request that makes it',
        params: IdParams,
        response: responses({ 200: CheckoutProgress }),
      },
      handler: async ({ params }) => worktrees.progress(params.id),
    })

    typed(app).get('/v1/worktrees', {
      schema: {
        tags,
        operationId: 'listKeptWorktrees',
        summary: 'List the worktrees that were kept when their sessions were deleted',
        response: responses({ 200: WorktreeList }),
      },
      handler: async () => ({ worktrees: await worktrees.kept() }),
    })

    typed(app).delete('/v1/worktrees/:name', {
      schema: {
        tags,
        operationId: 'removeWorktree',
        summary: 'Remove a kept worktree, and the branch that was made for it',
        params: WorktreeParams,
        querystring: RemoveWorktreeQuery,
        response: responses({ 204: NoContent }),
      },
      async handler({ params, query }, reply) {
        await worktrees.remove(params.name, query.discard)
        return reply.code(204).send(null)
      },
    })
  },
  { name: 'worktrees', dependencies: ['access', 'session-lifecycle'] },
)
