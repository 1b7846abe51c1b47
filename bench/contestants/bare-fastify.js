import Fastify from 'fastify'

const app = Fastify().get('/healthz', () => ({ ok: true }))
console.log(`serving ${await app.listen({ host: '127.0.0.1', port: 0 })}`)
