import fp from 'fastify-plugin'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { IdParams } from '../../schemas/http.ts'
import { Changes, DiffQuery, FileDiff, FileQuery, FolderFile } from '../../schemas/review.ts'
import { isSessionGone } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import { viewFile } from './folder.ts'
import { Reviews } from './reviews.ts'

export interface ReviewOptions {
  data: string
  /** The environment in which git is looked up and run. */
  env: NodeJS.ProcessEnv
}

/** How long a large folder's start may hold up the session's creation, and then its first message. */
const PATIENCE_MS = { creating: 150, send: 5000 }
const tags = ['Review']

export default fp<ReviewOptions>(
  async (app, { data, env }) => {
    const { lifecycle } = app
    const reviews = new Reviews(join(data, 'review'), env)

    async function recorded(id: string, patience: number) {
      const recording = reviews.recording(id)
      if (recording) await Promise.race([recording, sleep(patience, undefined, { ref: false })])
    }

    lifecycle.extend({
      async creating(session, request) {
        // An imported session began earlier, so the folder as it is now is not its start.
        if (request) reviews.record(session)
        await recorded(session.id, PATIENCE_MS.creating)
      },
      async commanded({ session }, { type }) {
        if (type === 'send') await recorded(session.id, PATIENCE_MS.send)
      },
      deleted: ({ id }) => reviews.forget(id),
    })

    await reviews.sweep((id) => lifecycle.get(id).then(Boolean, (error) => !isSessionGone(error)))

    typed(app).get('/v1/sessions/:id/changes', {
      schema: {
        tags,
        operationId: 'listChanges',
        summary: "List what changed in the session's folder since it began, commits included",
        params: IdParams,
        response: responses({ 200: Changes }),
      },
      handler: ({ chat }) => reviews.changes(chat),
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
      handler: ({ chat, query }) => reviews.diff(chat, query),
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
      handler: ({ chat, query }) => viewFile(chat.cwd, query.path),
    })
  },
  { name: 'review', dependencies: ['access', 'session-lifecycle', 'session-routes'] },
)
