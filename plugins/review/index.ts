import fp from 'fastify-plugin'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { FileList, FilesQuery, VersionQuery } from '../../schemas/files.ts'
import { IdParams } from '../../schemas/http.ts'
import { ChangeListQuery, Changes, DiffQuery, FileDiff, FileQuery, FolderFile } from '../../schemas/review.ts'
import { namesIn } from '../../lib/node/paths.ts'
import { isSessionGone } from '../../lib/refusal.ts'
import { Bytes, responses, typed } from '../requests/index.ts'
import type { Finder } from './finder.ts'
import type { Reviews } from './reviews.ts'
import { keepSizeOfChanges } from './size.ts'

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
    let finder: Promise<Finder> | undefined

    checkpoints.countWith(async (pair) => (await reviews()).count(pair))
    keepSizeOfChanges(app, reviews)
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
        querystring: ChangeListQuery,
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

    typed(app).get('/v1/sessions/:id/files', {
      schema: {
        tags,
        operationId: 'listFiles',
        summary: "Find files in the session's folder by name, or list one folder. It honours ignore rules",
        params: IdParams,
        querystring: FilesQuery,
        response: responses({ 200: FileList }),
      },
      async handler({ chat: { cwd }, query: { q = '', folder: asked, ignored } }) {
        const files = await (finder ??= import('./finder.ts').then(({ Finder }) => new Finder({ folder, env })))
        return asked === undefined ? files.find(cwd, q) : files.list(cwd, asked, ignored)
      },
    })

    typed(app).get('/v1/sessions/:id/raw', {
      schema: {
        tags,
        operationId: 'downloadFile',
        summary: "Get the bytes of a file of the session's folder, of any size. It takes a Range header",
        produces: ['*/*'],
        params: IdParams,
        querystring: FileQuery,
        response: responses({ 200: Bytes, 206: Bytes }),
      },
      handler: async (request, reply) => (await import('./raw.ts')).sendFile(request, reply, request.query.path),
    })

    typed(app).get('/v1/sessions/:id/version', {
      schema: {
        tags,
        operationId: 'getVersion',
        summary: 'Get the bytes of a changed file, before or after the change',
        produces: ['*/*'],
        params: IdParams,
        querystring: VersionQuery,
        response: responses({ 200: Bytes }),
      },
      async handler({ chat, query }, reply) {
        const content = await (await reviews()).version(chat, query)
        reply.headers((await import('./raw.ts')).headersFor(query.path))
        return content
      },
    })

    app.get('/sandbox', { config: { open: true }, schema: { hide: true } }, async (_request, reply) => {
      const { SANDBOX_HEADERS, SANDBOX_PAGE } = await import('./sandbox.ts')
      return reply.headers(SANDBOX_HEADERS).send(SANDBOX_PAGE)
    })
  },
  { name: 'review', dependencies: ['access', 'checkpoints', 'session-lifecycle', 'session-routes'] },
)
