import fp from 'fastify-plugin'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { IdParams } from '../../schemas/http.ts'
import { Changes, ChangesQuery, DiffQuery, FileDiff, FileQuery, FolderFile } from '../../schemas/review.ts'
import { namesIn } from '../../lib/node/paths.ts'
import { isSessionGone } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import type { Reviews } from './reviews.ts'

export interface ReviewOptions {
  data: string
  /** The environment in which git is looked up and run. */
  env: NodeJS.ProcessEnv
}

const tags = ['Review']

export default fp<ReviewOptions>(
  async (app, { data, env }) => {
    const { lifecycle, checkpoints } = app
    // It holds comparisons under way, and the starts that version 0.1 recorded for its sessions.
    const folder = join(data, 'review')
    const remove = (name: string) => rm(join(folder, name), { recursive: true, force: true })
    let loading: Promise<Reviews> | undefined
    const reviews = () =>
      (loading ??= import('./reviews.ts').then(({ Reviews }) => new Reviews({ folder, env }, checkpoints)))

    checkpoints.countWith(async (pair) => (await reviews()).count(pair))
    lifecycle.extend({ deleted: ({ id }) => remove(id) })

    // Removes what a killed server has left behind.
    for (const name of await namesIn(folder)) {
      const isStart = existsSync(join(folder, name, 'start.json'))
      if (!isStart || (await lifecycle.get(name).then(() => false, isSessionGone))) await remove(name)
    }

    typed(app).get('/v1/sessions/:id/changes', {
      schema: {
        tags,
        operationId: 'listChanges',
        summary: "List what changed in the session's folder: since it began, in one turn, or as git sees it",
        params: IdParams,
        querystring: ChangesQuery,
        response: responses({ 200: Changes }),
      },
      handler: async ({ chat, query }) => (await reviews()).changes(chat, query),
    })

    typed(app).get('/v1/sessions/:id/diff', {
      schema: {
        tags,
        operationId: 'getDiff',
        summary: 'Get the diff of one changed file',
        params: IdParams,
        querystring: DiffQuery,
        response: responses({ 200: FileDiff }),
      },
      handler: async ({ chat, query }) => (await reviews()).diff(chat, query),
    })

    typed(app).get('/v1/sessions/:id/file', {
      schema: {
        tags,
        operationId: 'viewFile',
        summary: "Read a file of the session's folder. It needs no git",
        params: IdParams,
        querystring: FileQuery,
        response: responses({ 200: FolderFile }),
      },
      handler: async ({ chat, query }) => (await import('./folder.ts')).viewFile(chat.cwd, query.path),
    })
  },
  { name: 'review', dependencies: ['access', 'checkpoints', 'session-lifecycle', 'session-routes'] },
)
