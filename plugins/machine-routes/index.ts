import fp from 'fastify-plugin'
import { MachineQuery } from '../../schemas/fleet.ts'
import { Health, ServerInfo } from '../../schemas/http.ts'
import { responses, typed } from '../requests/index.ts'
import { addAgentRoutes, type CheckedAgent } from './agents.ts'
import { addFolderRoutes } from './folders.ts'
import { addAddressRoutes } from './public-url.ts'

export { checkLeadsHere } from './public-url.ts'

export interface MachineOptions {
  version: string
  /** Keeps a public URL that was set in the app for the next start. */
  savePublicUrl?: (url: string) => Promise<void>
}

const tags = ['Machine']

/** What a client asks about the server and its machine, rather than about a session. */
export default fp<MachineOptions & Partial<{ checks: CheckedAgent[]; env: NodeJS.ProcessEnv }>>(
  async (app, { version, savePublicUrl, checks = [], env = {} }) => {
    typed(app).get('/healthz', {
      config: { open: true },
      schema: {
        tags,
        operationId: 'getHealth',
        summary: 'Whether the server is up',
        response: responses({ 200: Health }),
      },
      handler: async () => ({ ok: true }),
    })

    typed(app).get('/v1/server', {
      config: { needs: 'read' },
      schema: {
        tags,
        operationId: 'getServer',
        summary: "The machine's name, and its agents",
        querystring: MachineQuery,
        response: responses({ 200: ServerInfo }),
      },
      handler: async () => ({
        machine: app.machine,
        version,
        publicUrl: app.address.publicUrl,
        agents: await app.lifecycle.agents(),
        fleet: await app.roster?.summary(),
        sendsLater: true,
      }),
    })

    addAgentRoutes(app, checks)
    addFolderRoutes(app, env)
    addAddressRoutes(app, savePublicUrl)
  },
  { name: 'machine-routes', dependencies: ['access', 'session-lifecycle'] },
)
