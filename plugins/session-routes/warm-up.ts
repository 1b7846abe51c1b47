import { Type } from '@sinclair/typebox'
import type { FastifyInstance } from 'fastify'
import { IdParams, NewSession } from '../../schemas/http.ts'
import { NoContent, responses, typed } from '../requests/index.ts'

const tags = ['Sessions']
const description = 'Repeat it while the user writes. An agent that gets no message is ended within a minute.'
const response = responses({ 204: NoContent })

const PlannedSession = Type.Composite([
  Type.Required(Type.Pick(NewSession, ['id'])),
  Type.Pick(NewSession, ['agent', 'cwd', 'mode', 'model', 'effort', 'machine', 'worktree', 'trust']),
])

export function addWarmUpRoutes(app: FastifyInstance) {
  typed(app).post('/v1/sessions/:id/warm-up', {
    schema: {
      tags,
      operationId: 'warmUpSession',
      summary: 'Start its agent ahead of a message, if that is safe and there is room',
      description,
      params: IdParams,
      response,
    },
    async handler({ chat }, reply) {
      await app.lifecycle.warmUp(chat.id)
      return reply.code(204).send(null)
    },
  })

  typed(app).post('/v1/agents/warm-up', {
    schema: {
      tags,
      operationId: 'warmUpNewSession',
      summary: 'Start an agent ahead of the session that will be made with these fields',
      description,
      body: PlannedSession,
      response,
    },
    async handler({ body }, reply) {
      await app.lifecycle.warmUpNew(body)
      return reply.code(204).send(null)
    },
  })
}
