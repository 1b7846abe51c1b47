import fp from 'fastify-plugin'
import { RewindPreview, RewindQuery } from '../../schemas/checkpoints.ts'
import { IdParams } from '../../schemas/http.ts'
import { responses, typed } from '../requests/index.ts'
import { Checkpoints } from './checkpoints.ts'
import { Recorder } from './recorder.ts'
import type { Rewinds } from './rewinds.ts'
import { hasOutcomes, hasSnapshots, openSnapshots, type Limits } from './snapshots/index.ts'

export type { Checkpoints } from './checkpoints.ts'
export { copySnapshots } from './snapshots/index.ts'
export type { Change as FileChange, LeftOut, Pair, Reason, Snapshot, Snapshots, Version } from './snapshots/index.ts'

declare module 'fastify' {
  interface FastifyInstance {
    checkpoints: Checkpoints
  }
}

export interface CheckpointOptions {
  data: string
  /** The environment in which git is looked up and run. */
  env: NodeJS.ProcessEnv
  checkpointLimits?: Partial<Limits>
}

export default fp<CheckpointOptions>(
  async (app, { data, env, checkpointLimits }) => {
    const { lifecycle, storage } = app
    const snapshots = openSnapshots({ data, env, limits: checkpointLimits })
    const recorder = new Recorder(app, snapshots)
    app.decorate('checkpoints', new Checkpoints(app, snapshots, recorder))

    let loading: Promise<Rewinds> | undefined
    const rewinds = () => (loading ??= import('./rewinds.ts').then(({ Rewinds }) => new Rewinds(app, snapshots)))

    /** Erasing writes before it frees anything, so on a full disk it draws on the reserve. */
    async function free(id: string): Promise<void> {
      await recorder.forget(id)
      if (!hasSnapshots(data) && !snapshots.running()) return
      try {
        if ((await snapshots.free(id)).pending) throw new Error('A backup is reading its checkpoints')
      } catch (error) {
        if (!storage.reserve.release(error)) throw error
        return free(id)
      }
    }
    storage.eraser.include((_serial, id) => free(id))

    lifecycle.extend({
      // An imported session began earlier, so the folder as it is now is not its start.
      creating: async (session, request) => request && recorder.created(session, request),
      // The thread remembers each folder, which is what makes the next snapshot quick.
      loaded: () => snapshots.hold(),
      watched({ session, view }) {
        if (view.quiet && !session.archived && !session.openInTerminal) recorder.warmUp(session)
      },
      warmingUp: (session) => recorder.warmUp(session),
      abandoned: free,
      async preparing(live, command) {
        const { id } = live.session
        if (command.type === 'interrupt') return recorder.hurry(id)
        await (await loading)?.finish(id)
        // The agent saves its record of the conversation as it exits, and going back needs that record.
        const goesBack = command.type === 'rewind' && command.conversation !== false
        if (goesBack && !(await storage.log.receipt(id, command.id)) && live.view.quiet) await live.releaseAgent()
      },
      async accepted(edit, command, by) {
        if (command.type === 'rewind') await (await rewinds()).run(edit, command, by)
      },
      beforePrompt: (live, signal) => recorder.beforePrompt(live, signal),
      committing: (edit) => recorder.committing(edit),
      // The eraser never hears of a session that could not be created. For any other, it reports what fails.
      deleted: ({ id }) => free(id).catch(() => {}),
      closed: () => snapshots.close(),
    })

    app.addHook('onReady', async () => {
      if (!hasOutcomes(data)) return
      await (await rewinds()).recover().catch((error: unknown) => app.log.error(error, 'A rewind is unfinished'))
    })

    typed(app).get('/v1/sessions/:id/rewind', {
      schema: {
        tags: ['Review'],
        operationId: 'previewRewind',
        summary: 'List the files that a rewind would touch',
        params: IdParams,
        querystring: RewindQuery,
        response: responses({ 200: RewindPreview }),
      },
      handler: async ({ chat, query }) => (await rewinds()).preview(chat, query.to),
    })
  },
  { name: 'checkpoints', dependencies: ['access', 'session-lifecycle', 'session-routes', 'worktrees'] },
)
