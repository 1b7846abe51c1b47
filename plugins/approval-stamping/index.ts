import fp from 'fastify-plugin'
import * as stamping from './rules.ts'

export type { OpenApproval, Resolution } from './rules.ts'
export type Stamping = typeof stamping

declare module 'fastify' {
  interface FastifyInstance {
    /** Decides whether an answer is valid, and what its stamp is. It returns events and stores nothing. */
    stamping: Stamping
  }
}

export default fp(async (app) => void app.decorate('stamping', { ...stamping }), { name: 'approval-stamping' })
