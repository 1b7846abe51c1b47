import type { FastifyInstance } from 'fastify'
import { Command, CommandId } from '../../schemas/commands.ts'
import { ServerFrame, type Ack, type ErrorFrame } from '../../schemas/frames.ts'
import { AttachQuery, IdParams } from '../../schemas/http.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { asRefusal } from '../../lib/refusal.ts'
import { forbidden } from '../access/index.ts'
import { responses, typed } from '../requests/index.ts'
import { upgradeRequired, parseFrame, type Peer } from '../sockets/index.ts'
import { parseCommand, takeCommand } from './commands.ts'

/** Past this many commands whose replies the client has not had room for, its socket is not read. */
const MAX_UNANSWERED = 64

/** The id to put in an error, even if the rest of the command is not valid. */
function idOf(value: unknown): string | undefined {
  const { id } = Object(value) as { id?: unknown }
  return typeof id === 'string' && id.length <= (CommandId.maxLength ?? 0) ? id : undefined
}

function takeCommands(app: FastifyInstance, peer: Peer, session: string) {
  async function answer(data: Buffer, isBinary: boolean): Promise<Ack | ErrorFrame> {
    let value: unknown
    try {
      value = parseFrame(data, isBinary)
      if (peer.credential.scope !== 'full') throw forbidden(peer.credential)
      return await takeCommand(app, session, parseCommand(value), peer.credential.device)
    } catch (error) {
      const { code, message, retry } = asRefusal(error, app.log)
      return { type: 'error', id: idOf(value), code, message, retry }
    }
  }

  let unanswered = 0
  async function take(data: Buffer, isBinary: boolean) {
    if (++unanswered === MAX_UNANSWERED) peer.ws.pause()
    peer.send(await answer(data, isBinary))
    await peer.room()
    if (unanswered-- === MAX_UNANSWERED) peer.ws.resume()
  }
  // A socket that the server has begun to close, for a revoked device too, can still deliver frames.
  peer.ws.on('message', (data: Buffer, isBinary) => void (peer.open && take(data, isBinary)))
}

export function addSessionSocket(app: FastifyInstance) {
  typed(app).route({
    method: 'GET',
    url: '/v1/sessions/:id/socket',
    config: { anyMachine: true, needs: 'share' },
    schema: {
      tags: ['Sessions'],
      operationId: 'attach',
      summary: 'Attach to a session: its replay, then all that happens',
      params: IdParams,
      querystring: AttachQuery,
      clientFrames: Command,
      response: responses({ 101: ServerFrame }),
    },
    handler: upgradeRequired,
    async wsHandler(ws, request) {
      const { id } = request.chat
      const peer = app.sockets.accept(ws, request)
      const { scope } = request.credential
      if (scope === 'share' && !app.viewers.admit(peer, request)) return
      takeCommands(app, peer, id)
      try {
        // Loading a session catches up with its agent's files and runs git, which a mere reader must not cause.
        if (scope === 'full' || !app.directory.isOwn(id))
          app.subscribe(await app.directory.open(id), peer, request.query)
        else await app.subscribePassively(id, peer, request.query)
      } catch (error) {
        const { code } = asRefusal(error, app.log)
        peer.close(code === 'session_not_found' ? CLOSE_CODES.sessionDeleted : CLOSE_CODES.serverError, code)
      }
    },
  })
}
