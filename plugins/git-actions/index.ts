import fp from 'fastify-plugin'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { GitAction, GitQuery, GitResult, GitState } from '../../schemas/git.ts'
import { IdParams } from '../../schemas/http.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import type { SessionView } from '../session-lifecycle/index.ts'
import type { Actions } from './actions.ts'
import { recordOf, usesFiles } from './record.ts'

const tags = ['Git']
/** How long an agent's start waits for the actions that a crash cut short. */
const RECOVERY_PATIENCE_MS = 30_000

function holdsFolder(view: SessionView) {
  const { pending } = recordOf(view)
  return !!pending && usesFiles(pending.action)
}

export default fp<{ env: NodeJS.ProcessEnv }>(
  async (app, { env }) => {
    const { lifecycle } = app
    const unfinished = app.storage.keyValues<true>('git-actions')
    const followed = app.storage.keyValues<true>('git-checks')
    const logError = (error: unknown) => app.log.error(error)
    let loading: Promise<Actions> | undefined
    const load = () =>
      (loading ??= import('./actions.ts').then(({ Actions }) => new Actions(app, env, unfinished, followed)))

    const resume = (id: string) =>
      load()
        .then((actions) => actions.resume(id))
        .catch(logError)

    const interrupted = await unfinished.list()
    let recovery: Promise<unknown> | undefined
    const recover = () => (recovery ??= Promise.all(interrupted.map(({ key }) => resume(key))))

    lifecycle.extend({
      async beforePrompt({ session, view }, signal) {
        if (!holdsFolder(view) || signal.aborted) return
        await Promise.race([resume(session.id), once(signal, 'abort')])
      },
      async commanded({ session, view }, { type }) {
        // During a turn, Stop is meant for the agent.
        if (type === 'interrupt' && !session.running) (await loading)?.stop(session.id)
        if (type === 'rewind' && holdsFolder(view))
          throw new Refusal(503, 'git_busy', 'Git is at work in this folder. Retry when it has finished.', {
            retry: true,
          })
      },
      // A merge that was cut short may have left files half written, in another session's folder too.
      async starting() {
        if (interrupted.length > 0)
          await Promise.race([recover(), sleep(RECOVERY_PATIENCE_MS, undefined, { ref: false })])
      },
    })
    lifecycle.on('changed', ({ session, previous, events }) => {
      const filesSettled = (previous?.running && !session.running) || events.some(({ type }) => type === 'rewound')
      if (session.branch && filesSettled) load().then(({ states }) => states.refresh(session.id), logError)
    })
    lifecycle.on('deleted', (id) => void loading?.then((actions) => actions.forget(id)))
    app.addHook('onReady', async () => {
      void recover()
      for (const { key } of await followed.list())
        load()
          .then(({ states }) => states.follow(key))
          .catch(logError)
    })
    app.addHook('preClose', async () => (await loading)?.close())

    typed(app).get('/v1/sessions/:id/git', {
      schema: {
        tags,
        operationId: 'getGitState',
        summary: "The state of the session's branch, and of its pull request",
        params: IdParams,
        querystring: GitQuery,
        response: responses({ 200: GitState }),
      },
      handler: async ({ chat, query }) => (await load()).states.read(chat, query),
    })

    typed(app).post('/v1/sessions/:id/git', {
      schema: {
        tags,
        operationId: 'runGitAction',
        summary: 'Commit, push, update from the base, merge into it, or open a pull request',
        description: 'It answers when the action is done. A retry with the same `id` takes effect once.',
        params: IdParams,
        body: GitAction,
        response: responses({ 200: GitResult }),
      },
      handler: async ({ chat, body, device }) => (await load()).run(chat.id, body, device.name),
    })
  },
  { name: 'git-actions', dependencies: ['access', 'session-lifecycle', 'session-routes', 'worktrees'] },
)
