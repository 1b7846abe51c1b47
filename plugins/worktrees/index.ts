import fp from 'fastify-plugin'
import { join } from 'node:path'
import { MachineQuery } from '../../schemas/fleet.ts'
import { IdParams } from '../../schemas/http.ts'
import {
  CheckoutProgress,
  RemoveWorktreeQuery,
  RepositoryInfo,
  RepositoryQuery,
  Worktree,
  WorktreeList,
  WorktreeParams,
} from '../../schemas/worktrees.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { checkFolder } from '../session-lifecycle/index.ts'
import { followBranch } from './branch.ts'
import { Checkouts } from './checkouts.ts'
import { Removals } from './removals.ts'
import { repositoryAt, type RepositoryChoices } from './repository-info.ts'
import { Setup } from './setup/setup.ts'
import { Worktrees } from './worktrees.ts'

declare module 'fastify' {
  interface FastifyInstance {
    worktrees: Pick<Worktrees, 'taskOf' | 'recordOf'> & Pick<Checkouts, 'fork'>
  }
}

const tags = ['Sessions']

export default fp<{ data: string; env: NodeJS.ProcessEnv }>(
  async (app, { data, env }) => {
    const { lifecycle } = app
    const worktrees = new Worktrees(join(data, 'worktrees'), env, app)
    const choices: RepositoryChoices = app.storage.keyValues('repositories')
    const removals = new Removals(worktrees, app.log)
    const checkouts = new Checkouts(worktrees, removals, choices, app.log)
    app.decorate('worktrees', {
      taskOf: worktrees.taskOf.bind(worktrees),
      recordOf: worktrees.recordOf.bind(worktrees),
      fork: checkouts.fork.bind(checkouts),
    })

    const setups = new Map<string, Setup>()
    const unloading = new Set<Promise<void>>()

    lifecycle.extend({
      async creating(session, request) {
        await removals.arrive(session)
        if (request?.worktree) await checkouts.create(session, request)
      },
      loaded(live) {
        const { id, repository } = live.session
        if (!repository) return undefined
        const setup = new Setup(app, worktrees, live)
        const unfollow = followBranch(app, worktrees, live)
        setups.set(id, setup)
        return () => {
          unfollow()
          setups.delete(id)
          // A running set-up keeps its session loaded, so this is a deletion.
          if (!lifecycle.closing) setup.kill()
          const done = setup.unload().finally(() => unloading.delete(done))
          unloading.add(done)
        }
      },
      changesFolder: ({ session }) => setups.get(session.id)?.isBusy() ?? false,
      beforePrompt: async (live, signal) => setups.get(live.session.id)?.beforePrompt(signal),
      accepted: async (edit, command, by) => setups.get(edit.session.id)?.accepted(edit, command, by),
      async deleted(session) {
        await Promise.all(unloading)
        await removals.leave(session)
      },
      async closed() {
        await Promise.all(unloading)
      },
    })
    lifecycle.on('changed', ({ session, previous }) => {
      if (previous?.importing !== undefined) setups.get(session.id)?.begin()
      if (previous) return setups.get(session.id)?.changed()
      worktrees.arrived(session.id)
      // Loading it starts its set-up.
      if (session.repository) lifecycle.open(session.id).catch((error: unknown) => app.log.debug(error))
    })
    app.addHook('onReady', () => removals.recover().catch((error: unknown) => app.log.error(error)))
    app.addHook('preClose', () => checkouts.close())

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
        querystring: MachineQuery,
        response: responses({ 200: CheckoutProgress }),
      },
      handler: async ({ params }) => checkouts.progress(params.id),
    })

    typed(app).delete('/v1/checkouts/:id', {
      schema: {
        tags,
        operationId: 'stopCheckout',
        summary: 'Give up making a worktree. The request with this `id` then fails with `checkout_stopped`',
        params: IdParams,
        querystring: MachineQuery,
        response: responses({ 204: NoContent }),
      },
      async handler({ params }, reply) {
        checkouts.stop(params.id)
        return reply.code(204).send(null)
      },
    })

    typed(app).get('/v1/repository', {
      schema: {
        tags: ['Machine'],
        operationId: 'getRepository',
        summary: "A repository's branches and set-up command, for a new worktree",
        querystring: RepositoryQuery,
        response: responses({ 200: RepositoryInfo }),
      },
      handler: async ({ query }) => repositoryAt(await checkFolder(query.path), env, choices),
    })

    typed(app).get('/v1/worktrees', {
      schema: {
        tags,
        operationId: 'listKeptWorktrees',
        summary: 'List the worktrees that were kept when their sessions were deleted',
        querystring: MachineQuery,
        response: responses({ 200: WorktreeList }),
      },
      handler: async () => ({ worktrees: await removals.kept() }),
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
        await removals.remove(params.name, query.discard)
        return reply.code(204).send(null)
      },
    })
  },
  { name: 'worktrees', dependencies: ['access', 'session-lifecycle'] },
)
