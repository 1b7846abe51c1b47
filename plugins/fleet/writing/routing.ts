// Decides which requests another member must answer.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import type { NewSession } from '../../../schemas/http.ts'
import { isPlanned } from '../../../lib/session-state.ts'
import { sessionIdFor } from '../../session-lifecycle/index.ts'
import { mimeOf, readUpload } from '../../session-routes/index.ts'
import type { Member } from '../members.ts'
import { makesSession, namedMachine } from '../routes.ts'
import { discardWaiting } from './housekeeping.ts'
import type { WritingDeps } from './deps.ts'
import { planSession } from './planned-sessions.ts'
import { beingMade, needsOwnAddress, unknownMachine } from './refusals.ts'
import { keepUpload } from './uploads.ts'

const SESSION = '/v1/sessions/:id'

const changesSomething = ({ method }: FastifyRequest) => method !== 'GET' && method !== 'HEAD'

/** These need a socket to the machine, or a port of it. Ports are listed anywhere, so that an app can say why none opens. */
const isForOwnAddress = (request: FastifyRequest, url: string) =>
  url.startsWith(`${SESSION}/terminal`) || (url === `${SESSION}/previews` && changesSomething(request))

export function addRouting(app: FastifyInstance, deps: WritingDeps) {
  const { fleet, relay, others, copied } = deps

  /** The other member that a request is for, if it names one or repeats the making of another's session. */
  function addressee(request: FastifyRequest) {
    const machine = namedMachine(request)
    const { id } = Object(request.body)
    const owner = makesSession(request) && id !== undefined ? others.ownerOf(sessionIdFor(id)) : undefined
    if (owner || machine === undefined || machine === fleet.name) return owner
    const member = fleet.member(machine)
    if (member) return member
    throw fleet.problem ?? unknownMachine(machine, fleet.members)
  }

  /** A new session, a deletion and an upload wait in the database for an owner that is away. Resolves with whether this was one. */
  async function answerForAwayOwner(owner: Member, request: FastifyRequest, reply: FastifyReply) {
    const { method, routeOptions, chat, raw, headers, body, device } = request
    if (makesSession(request) && !owner.retired) {
      await reply.code(201).send(await planSession(app, deps, owner, body as NewSession, device))
    } else if (method === 'DELETE' && routeOptions.url === SESSION) {
      await discardWaiting(fleet, 'session', chat.id)
      await others.remove(chat.id)
      const message = `Its copies are gone. ${owner.name} is away, and wipes its own when it is back.`
      await (owner.retired ? reply.code(204).send() : reply.code(202).send({ code: 'machine_away', message }))
    } else if (method === 'POST' && routeOptions.url === `${SESSION}/blobs` && !owner.retired) {
      const kept = keepUpload(fleet, owner, chat.id, readUpload(raw), mimeOf(headers['content-type']))
      await reply.code(201).send(await kept.finally(() => raw.resume()))
    }
    return reply.sent
  }

  // It runs after the token, its scope and the request's shape have been checked here. The owner checks the last two again.
  app.addHook('preHandler', async (request, reply) => {
    const { url = '', config } = request.routeOptions
    const ofSession = url.startsWith(SESSION)
    const member = ofSession ? !config.anyMachine && others.ownerOf(request.chat.id) : addressee(request)
    if (!member) return
    if (isForOwnAddress(request, url)) throw needsOwnAddress(member)
    // Two members that disagree on whose it is must not pass it back and forth.
    if (relay.isRelayed(request)) throw unknownMachine(member.name, fleet.members)
    if ((member.away || member.retired) && (await answerForAwayOwner(member, request, reply))) return reply
    if (ofSession && !member.away && isPlanned(request.chat)) {
      await others.refresh()
      if (isPlanned(await app.directory.get(request.chat.id))) throw beingMade(member)
    }
    // A repeat may name its owner as that was called before.
    if (makesSession(request)) Object.assign(request.body as NewSession, { machine: member.name })
    await relay.forward(
      member,
      request,
      reply,
      async () => changesSomething(request) && others.refresh().catch(() => {}),
    )
    return reply
  })

  // On the owner: what a relayed request has changed or made is copied first, so that its caller reads its own writes.
  app.addHook('preSerialization', async (request, _reply, payload) => {
    const { id, head } = Object(payload)
    if (relay.isRelayed(request) && changesSomething(request) && head !== undefined && id !== undefined)
      await copied(id)
    return payload
  })
  app.addHook('onSend', (request, _reply, _payload, done) => {
    if (!request.chat || !changesSomething(request) || !relay.isRelayed(request)) return done()
    void copied(request.chat.id).then(() => done())
  })
}
