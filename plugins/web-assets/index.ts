import { fileURLToPath } from 'node:url'
import fastifyStatic from '@fastify/static'
import type { FastifyInstance } from 'fastify'
import fp from 'fastify-plugin'

const root = fileURLToPath(import.meta.resolve('#web'))
const route = { config: { open: true }, schema: { hide: true } }

/** Files whose names stay the same from one version to the next, so browsers must ask whether they changed. */
const FIXED_NAMES = [
  'index.html',
  'sw.js',
  'manifest.webmanifest',
  'licenses.txt',
  'icon.svg',
  'icon-192.png',
  'icon-512.png',
]

/** Mermaid draws what an agent wrote, so its page has no origin and can load nothing. The page narrows `script-src`. */
const DIAGRAM_POLICY =
  "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

async function webAssets(app: FastifyInstance) {
  await app.register(fastifyStatic, { root, serve: false, preCompressed: true })

  app.get('/', route, (_request, reply) => reply.sendFile('index.html'))
  for (const name of FIXED_NAMES) app.get(`/${name}`, route, (_request, reply) => reply.sendFile(name))
  app.get('/diagram.html', route, (_request, reply) =>
    reply.header('content-security-policy', DIAGRAM_POLICY).sendFile('diagram.html'),
  )

  app.get<{ Params: { name: string } }>('/assets/:name(^[\\w-]+\\.[\\w.-]+$)', route, (request, reply) =>
    reply.sendFile(`assets/${request.params.name}`, { maxAge: '1y', immutable: true }),
  )
}

export default fp(webAssets, { name: 'web-assets', encapsulate: true })
