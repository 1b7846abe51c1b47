import type { FastifyInstance } from 'fastify'
import { IdParams } from '../../schemas/http.ts'
import {
  ForkRequest,
  HandBack,
  ImportList,
  ImportListQuery,
  ImportRequest,
  NewestMessages,
  NewestQuery,
} from '../../schemas/imports.ts'
import { Session } from '../../schemas/session.ts'
import { shareJob } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import { othersOf } from './catch-up.ts'
import type { Copies } from './copies.ts'
import type { Follower } from './follower.ts'
import { listExternal, newestMessages, originsIn, titleOf } from './listing.ts'
import { commandLine } from './shell.ts'
import type { Sources } from './sources.ts'

const tags = ['Imports']
const params = IdParams
const DEFAULT_AGENT = 'claude'

const notStarted = () =>
  new Refusal(409, 'not_started', 'The agent has no record of this session yet. Send a message first.')

/** The routes that move sessions between an agent's own world and Holdfast. */
export function addRoutes(app: FastifyInstance, sources: Sources, follower: Follower, copies: Copies) {
  const { lifecycle, storage } = app
  const adopting = new Map<string, Promise<Session>>()

  async function fork({ id }: Session, request: ForkRequest): Promise<Session> {
    await copies.restore(id)
    await caughtUp(id)
    const { forkSession } = await import('./fork.ts')
    return forkSession({ app, sources, copies }, id, request)
  }

  async function takeOver({ id, agent }: Session): Promise<Session> {
    const external = await sources.open(agent)
    const holders = await othersOf(external, await lifecycle.open(id))
    await Promise.all(holders.map((holder) => holder.end()))
    return caughtUp(id)
  }

  async function handBack({ id, agent }: Session): Promise<HandBack> {
    const external = sources.has(agent) ? await sources.open(agent) : undefined
    if (!external?.resumeCommand)
      throw new Refusal(400, 'no_hand_back', "This agent's sessions cannot be continued in a terminal.")
    const live = await lifecycle.open(id)
    const { cwd, agentSessionId } = live.session
    if (!live.view.quiet) {
      const message = 'The agent is working, in a turn or in the background. Wait for it, or stop it.'
      throw new Refusal(409, 'session_busy', message)
    }
    if (agentSessionId === undefined) throw notStarted()
    await live.releaseAgent()
    await copies.prepare(id)
    return { command: commandLine(cwd, external.resumeCommand(agentSessionId)) }
  }

  async function adopt(agent: string, agentSessionId: string) {
    const external = await sources.open(agent)
    const known = await storage.sessions.knownAs(agent, agentSessionId)
    if (known) return caughtUp(known)
    const described = await (await external.list()).find((each) => each.agentSessionId === agentSessionId)?.describe()
    if (!described) {
      const message = 'The agent has no readable conversation with this id on this machine. List the imports again.'
      throw new Refusal(404, 'import_not_found', message)
    }
    const session = await lifecycle.adopt({
      agent,
      agentSessionId,
      cwd: described.cwd,
      title: titleOf(described),
      importing: 0,
    })
    await originsIn(storage).set(session.id, agentSessionId)
    return readHistory(session)
  }

  /** Half a history is not kept, unless the next server can finish it. */
  async function readHistory({ id }: Session) {
    try {
      return await caughtUp(id)
    } catch (error) {
      if (!lifecycle.closing) await lifecycle.delete(id).catch(() => {})
      throw error
    }
  }

  async function caughtUp(id: string) {
    const live = await lifecycle.open(id)
    await follower.sync(live)
    return live.session
  }

  typed(app).get('/v1/imports', {
    schema: {
      tags,
      operationId: 'listImports',
      summary: 'List the sessions that were started outside Holdfast',
      querystring: ImportListQuery,
      response: responses({ 200: ImportList }),
    },
    handler: async ({ query: { agent = DEFAULT_AGENT, ...page } }) =>
      listExternal(app, await sources.open(agent), { agent, ...page }),
  })

  typed(app).get('/v1/imports/newest', {
    schema: {
      tags,
      operationId: 'getNewestMessages',
      summary: 'The last messages of one, to show while a long history is imported',
      querystring: NewestQuery,
      response: responses({ 200: NewestMessages }),
    },
    handler: async ({ query: { agent = DEFAULT_AGENT, agentSessionId } }) =>
      newestMessages(await sources.open(agent), agentSessionId),
  })

  typed(app).post('/v1/imports', {
    schema: {
      tags,
      operationId: 'importSession',
      summary: 'Import one with its whole history. Asked again, it gives the same session, caught up',
      body: ImportRequest,
      response: responses({ 200: Session }),
    },
    handler: ({ body: { agent = DEFAULT_AGENT, agentSessionId } }) =>
      shareJob(adopting, JSON.stringify([agent, agentSessionId]), () => adopt(agent, agentSessionId)),
  })

  typed(app).post('/v1/sessions/:id/fork', {
    schema: {
      tags,
      operationId: 'forkSession',
      summary: 'Make a new session that goes on from a copy of this conversation, or of its beginning',
      params,
      body: ForkRequest,
      optionalBody: true,
      response: responses({ 201: Session }),
    },
    async preValidation(request) {
      request.body ??= {}
    },
    handler: async (request, reply) => reply.code(201).send(await fork(request.chat, request.body)),
  })

  typed(app).post('/v1/sessions/:id/take-over', {
    schema: {
      tags,
      operationId: 'takeOver',
      summary: 'End the process that has this session open in a terminal. Ask the user first',
      params,
      response: responses({ 200: Session }),
    },
    handler: (request) => takeOver(request.chat),
  })

  typed(app).post('/v1/sessions/:id/hand-back', {
    schema: {
      tags,
      operationId: 'handBack',
      summary: "End the session's idle agent, and get the command that continues it in a terminal",
      params,
      response: responses({ 200: HandBack }),
    },
    handler: (request) => handBack(request.chat),
  })
}
