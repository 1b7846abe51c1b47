import fp from 'fastify-plugin'
import { mkdir, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Worktree } from '../../schemas/worktrees.ts'
import { IdParams } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { openGit } from '../git.ts'
import { Refusal } from '../refusal.ts'
import { answers, typed } from '../requests/typed.ts'
import { addWorktree, inspect, removeIfSpent, type Open, type Place } from './worktree.ts'

export interface WorktreeOptions {
  data: string
  env: NodeJS.ProcessEnv
}

export default fp<WorktreeOptions>(
  async (app, { data, env }) => {
    const { lifecycle, storage } = app
    /** By branch, which a fork of the session shares. */
    const places = storage.notes<Place>('worktrees')
    const placeOf = async ({ branch }: Session) => (branch === undefined ? undefined : places.get(branch))

    const gitFor =
      (session: Session): Open =>
      async (folder) =>
        openGit(folder, env, await lifecycle.context.preferences.trusts(session))

    async function inUse(folder: string) {
      const pages = await Promise.all(
        [false, true].map((archived) => storage.sessions.list({ folder, archived, limit: 1 })),
      )
      return pages.some(({ sessions }) => sessions.length > 0)
    }

    lifecycle.extend({
      async creating(session, request) {
        if (!request?.worktree) return
        const root = join(data, 'worktrees')
        await mkdir(root, { recursive: true, mode: 0o700 })
        const name = session.id.slice(0, 8)
        const { place, cwd } = await addWorktree(gitFor(session), session.cwd, await realpath(root), name)
        await places.set(place.branch, place)
        Object.assign(session, { cwd, branch: place.branch, repository: session.cwd })
      },
      async deleted(session) {
        const place = await placeOf(session)
        if (!place || (await inUse(session.cwd)) || (await inUse(place.path))) return
        await places.delete(place.branch)
        if (!(await removeIfSpent(place, gitFor(session))))
          app.log.warn(`Kept ${place.path}: it has work that is nowhere else`)
      },
    })

    typed(app).get('/v1/sessions/:id/worktree', {
      schema: {
        tags: ['Sessions'],
        operationId: 'getWorktree',
        summary: "Whether the session's worktree holds work that is nowhere else",
        params: IdParams,
        response: answers({ 200: Worktree }),
      },
      async handler({ params }) {
        const session = await lifecycle.get(params.id)
        const place = await placeOf(session)
        if (!place) throw new Refusal(404, 'no_worktree', 'This session has no worktree of its own.')
        return inspect(place, gitFor(session))
      },
    })
  },
  { name: 'worktrees', dependencies: ['access', 'session-lifecycle'] },
)
