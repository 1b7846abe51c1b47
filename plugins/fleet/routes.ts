// The routes about the fleet itself. They are there without one too, to say so.
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { FleetStatus, MemberParams, WaitingMessage, WaitingQuery, type FleetSummary } from '../../schemas/fleet.ts'
import { Refusal } from '../../lib/refusal.ts'
import { NoContent, responses, typed } from '../requests/index.ts'

export interface Roster {
  summary(): Promise<FleetSummary>
  /** It first passes on any token that the command line has just made. */
  status(): Promise<FleetStatus>
  /** How many commands wait for the member with this id. */
  waitingFor(member: string): number
  waitingMessage(session: string, id: string): Promise<WaitingMessage | undefined>
  forget(name: string): Promise<void>
}

declare module 'fastify' {
  interface FastifyInstance {
    /** The fleet's members. Only with `--database`. */
    roster?: Roster
  }
}

const tags = ['Machine']
const ABOUT_A_MACHINE =
  /^\/v1\/(server|agents|folders|recent-folders|repository|checkouts|worktrees|imports|disk|costs)\b/

export const makesSession = ({ method, routeOptions }: FastifyRequest) =>
  method === 'POST' && routeOptions.url === '/v1/sessions'

/** The `machine` of a request about a machine's agents or disk, from its body or its query. */
export function namedMachine(request: FastifyRequest): string | undefined {
  if (!makesSession(request) && !ABOUT_A_MACHINE.test(request.routeOptions.url ?? '')) return undefined
  return (Object(request.body).machine ?? Object(request.query).machine)?.toString()
}

const notInFleet = (code: string) =>
  new Refusal(404, code, 'This server is in no fleet. To join one, start it with --database.')

export function addFleetRoutes(app: FastifyInstance) {
  function roster() {
    if (!app.roster) throw notInFleet('no_fleet')
    return app.roster
  }

  app.addHook('preHandler', (request, _reply, done) => {
    const namesAnother = !app.roster && (namedMachine(request) ?? app.machine) !== app.machine
    done(namesAnother ? notInFleet('unknown_machine') : undefined)
  })

  typed(app).get('/v1/fleet', {
    schema: {
      tags,
      operationId: 'getFleet',
      summary: "The fleet's members, and how far behind each one's copy is",
      response: responses({ 200: FleetStatus }),
    },
    handler: () => roster().status(),
  })

  typed(app).get('/v1/fleet/waiting', {
    schema: {
      tags,
      operationId: 'getWaitingMessage',
      summary: 'The whole text and the attachments of a message that waits for its machine',
      querystring: WaitingQuery,
      response: responses({ 200: WaitingMessage }),
    },
    async handler({ query }) {
      const message = await roster().waitingMessage(query.session, query.id)
      if (!message) throw new Refusal(404, 'unknown_message', 'This session has no message with that id.')
      return message
    },
  })

  typed(app).delete('/v1/fleet/members/:name', {
    schema: {
      tags,
      operationId: 'forgetMember',
      summary: 'Forget a member that is away, with the copies of its sessions and all that waits for it',
      params: MemberParams,
      response: responses({ 204: NoContent }),
    },
    async handler({ params }, reply) {
      await roster().forget(params.name)
      return reply.code(204).send(null)
    },
  })
}
