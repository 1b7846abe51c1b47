import fp from 'fastify-plugin'

export default fp(async () => {}, { name: 'api-docs', dependencies: ['access', 'session-lifecycle'] })
