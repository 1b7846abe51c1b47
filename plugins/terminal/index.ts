import fp from 'fastify-plugin'

export interface TerminalOptions {
  data: string
  /** Terminal mode is on. */
  terminal?: boolean
  /** The environment that shells get. */
  env: NodeJS.ProcessEnv
}

export default fp<TerminalOptions>(async () => {}, { name: 'terminal', dependencies: ['access', 'session-lifecycle'] })
