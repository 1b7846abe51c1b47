import fastifyStatic from '@fastify/static'
import Fastify from 'fastify'

const app = Fastify()
await app.register(fastifyStatic, { root: process.argv[2] })
console.log(await app.listen({ host: '127.0.0.1', port: 0 }))
