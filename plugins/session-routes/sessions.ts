import type { FastifyInstance } from 'fastify'
import { Command } from '../../schemas/commands.ts'
import { Controls } from '../../schemas/controls.ts'
import { MachineQuery } from '../../schemas/fleet.ts'
import { Ack } from '../../schemas/frames.ts'
import { DiskUse, PendingWipe } from '../../schemas/housekeeping.ts'
import { DeleteQuery, IdParams, NewSession, SessionList, SessionListQuery } from '../../schemas/http.ts'
import { MAX_COMMAND_BYTES } from '../../schemas/limits.ts'
import { Session } from '../../schemas/session.ts'
import { realFolder } from '../../lib/node/folders.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { parseCommand, takeCommand } from './commands.ts'

const tags = ['Sessions']
const params = IdParams

export function addSessionRoutes(app: FastifyInstance) {
  const { lifecycle } = app

  typed(app).post('/v1/sessions', {
    bodyLimit: MAX_COMMAND_BYTES,
    schema: {
      tags,
      operationId: 'createSession',
      summary: 'Make a session. Its agent starts with the first message',
      body: NewSession,
      response: responses({ 201: Session }),
    },
    async handler({ body, device }, reply) {
      const session = await lifecycle.create({ ...body, cwd: await realFolder(body.cwd) })
      if (body.text === undefined) return reply.code(201).send(session)
      // Each step happens once, so a retry finishes what a crash has cut short.
      await lifecycle.command(session.id, { type: 'send', id: body.id ?? session.id, text: body.text }, device.name)
      return reply.code(201).send(await lifecycle.get(session.id))
    },
  })

  typed(app).get('/v1/sessions', {
    config: { needs: 'read' },
    schema: {
      tags,
      operationId: 'listSessions',
      summary: 'List sessions',
      querystring: SessionListQuery,
      response: responses({ 200: SessionList }),
    },
    handler: (request) => app.directory.list(request.query),
  })

  typed(app).get('/v1/disk', {
    schema: {
      tags,
      operationId: 'getDiskUse',
      summary: 'What each session, and everything else in the data folder, takes on disk',
      querystring: MachineQuery,
      response: responses({ 200: DiskUse }),
    },
    handler: () => app.storage.diskUse(),
  })

  typed(app).get('/v1/sessions/:id', {
    config: { anyMachine: true, needs: 'read' },
    schema: {
      tags,
      operationId: 'getSession',
      summary: 'Get a session',
      params,
      response: responses({ 200: Session }),
    },
    handler: async ({ chat }) => chat,
  })

  typed(app).delete('/v1/sessions/:id', {
    schema: {
      tags,
      operationId: 'deleteSession',
      summary: 'End its agent, and delete its transcript and blobs',
      params,
      querystring: DeleteQuery,
      response: responses({ 202: PendingWipe, 204: NoContent }),
    },
    async handler(request, reply) {
      await lifecycle.delete(request.params.id, request.query)
      const pending = request.query.wait !== false && (await app.directory.pendingWipe(request.params.id))
      return pending ? reply.code(202).send(pending) : reply.code(204).send(null)
    },
  })

  typed(app).get('/v1/sessions/:id/controls', {
    config: { needs: 'read' },
    schema: {
      tags,
      operationId: 'getControls',
      summary: "What the session's agent supports, as far as it has said",
      params,
      response: responses({ 200: Controls }),
    },
    handler: ({ chat }) => lifecycle.preferences.controls(chat),
  })

  typed(app).post('/v1/sessions/:id/commands', {
    config: { anyMachine: true },
    bodyLimit: MAX_COMMAND_BYTES,
    schema: {
      tags,
      operationId: 'sendCommand',
      summary: 'Send a command, as the socket does',
      params,
      body: Command,
      response: responses({ 200: Ack }),
    },
    // `parseCommand` checks it, so that both ways in give the same errors.
    validatorCompiler: () => () => true,
    handler: ({ chat, body, device }) => takeCommand(app, chat.id, parseCommand(body), device),
  })
}
