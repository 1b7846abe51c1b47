import fp from 'fastify-plugin'

export interface ImportsOptions {
  /** `outside` is the URL of the module that reads an agent's own sessions, and `options` is for that module. */
  agents: { name: string; outside?: string; options?: unknown }[]
  /** The agents' environment. */
  env: NodeJS.ProcessEnv
}

export default fp<ImportsOptions>(async () => {}, { name: 'imports', dependencies: ['access', 'session-lifecycle'] })
