import fp from 'fastify-plugin'

export interface SearchOptions {
  data: string
}

export default fp<SearchOptions>(async () => {}, { name: 'search', dependencies: ['access', 'session-lifecycle'] })
