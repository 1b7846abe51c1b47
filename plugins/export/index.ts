import fp from 'fastify-plugin'

export default fp(async () => {}, { name: 'export', dependencies: ['access', 'session-lifecycle'] })
