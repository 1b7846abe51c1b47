import fp from 'fastify-plugin'
import { deletionsIn } from './deletions.ts'
import type { Fleet } from './fleet.ts'
import { addFleetRoutes } from './routes.ts'

export type { Member } from './members.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** Only with `--database`. */
    fleet?: Fleet
  }
}

export interface FleetOptions {
  /** A `postgres://` URL. The servers that name one database are a fleet. */
  database?: string
}

export default fp<FleetOptions & { data: string; version: string }>(
  async (app, { database, data, version }) => {
    const { storage } = app
    // Also while a member runs without its database, so that its next join deletes the copies.
    if (database || (await storage.keyValues('server').get('member'))) storage.eraser.include(deletionsIn(storage).add)
    addFleetRoutes(app)
    if (!database) return
    const { join } = await import('./join.ts')
    await join(app, database, data, version)
  },
  { name: 'fleet', dependencies: ['access', 'session-directory'] },
)
