import fp from 'fastify-plugin'

export interface ReviewOptions {
  data: string
  /** The environment in which git is looked up and run. */
  env: NodeJS.ProcessEnv
}

export default fp<ReviewOptions>(async () => {}, { name: 'review', dependencies: ['access', 'session-lifecycle'] })
