import type { FastifyRequest } from 'fastify'
import fp from 'fastify-plugin'
import { IdParams } from '../../schemas/http.ts'
import { TerminalCommand, TerminalFrame, TerminalQuery } from '../../schemas/terminal.ts'
import { CLOSE_CODES } from '../../schemas/transport.ts'
import { asRefusal, isSessionGone, Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { upgradeRequired, type Peer } from '../sockets/index.ts'
import { Shells } from './shells.ts'

export { Shells, checkTmux } from './shells.ts'

export interface TerminalOptions {
  data: string
  /** Terminal mode is on. */
  terminal?: boolean
  /** The environment that shells get. */
  env: NodeJS.ProcessEnv
}

const tags = ['Terminal']

export default fp<TerminalOptions>(
  async (app, { data, terminal, env }) => {
    const { lifecycle, log } = app
    const shells = new Shells(data, env)
    /** With the id of each one's session. */
    const peers = new Map<Peer, string>()

    async function check({ chat }: FastifyRequest) {
      if (!terminal) throw new Refusal(403, 'terminal_off', 'Terminal mode is off. Start the server with --terminal.')
      await shells.check(chat)
    }

    async function serve(id: string, peer: Peer, size: TerminalQuery) {
      const { attach, refuse } = await import('./attachment.ts')
      try {
        // Asked again, since it may have been deleted before its peer was listed.
        const session = await lifecycle.get(id)
        if (peer.open) await attach({ shells, session, peer, size, log })
      } catch (error) {
        refuse(peer, asRefusal(error, log))
      }
    }

    /** For a server that was killed between deleting a session and ending its shell. */
    async function endOrphans() {
      for (const id of await shells.list()) {
        if (await lifecycle.get(id).then(() => false, isSessionGone)) await shells.end(id)
      }
    }
    if (terminal) app.addHook('onReady', async () => void endOrphans().catch((error: unknown) => log.error(error)))

    // Also when it is off, since an earlier server may have started the shell.
    lifecycle.extend({
      async deleted({ id }) {
        for (const [peer, of] of peers) if (of === id) peer.close(CLOSE_CODES.sessionDeleted, 'The session was deleted')
        await shells.end(id)
      },
    })

    typed(app).get('/v1/sessions/:id/terminal', {
      schema: {
        tags,
        operationId: 'checkTerminal',
        summary: 'Whether the session can have a shell. If not, the error says how to get one',
        params: IdParams,
        response: responses({ 204: NoContent }),
      },
      preHandler: check,
      handler: async (_, reply) => reply.code(204).send(null),
    })

    typed(app).route({
      method: 'GET',
      url: '/v1/sessions/:id/terminal/socket',
      schema: {
        tags,
        operationId: 'attachTerminal',
        summary: "Attach to the session's shell, which starts if there is none. `cols` with `rows` sets its size",
        params: IdParams,
        querystring: TerminalQuery,
        clientFrames: TerminalCommand,
        response: responses({ 101: TerminalFrame }),
      },
      preHandler: check,
      handler: upgradeRequired,
      async wsHandler(ws, request) {
        const { id } = request.chat
        const peer = app.sockets.accept(ws, request)
        // What is typed before tmux is ready waits in the socket.
        ws.pause()
        peers.set(peer, id)
        await serve(id, peer, request.query).finally(() => peers.delete(peer))
      },
    })
  },
  { name: 'terminal', dependencies: ['access', 'session-lifecycle', 'session-routes'] },
)
