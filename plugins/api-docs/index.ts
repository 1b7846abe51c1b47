import fp from 'fastify-plugin'
import { createReadStream } from 'node:fs'
import { PAGE, START } from './page.ts'

const route = { config: { open: true }, schema: { hide: true } }
const SCRIPT = 'text/javascript'

/** Only Swagger UI's files are used, and only on request: its plugin is never loaded. */
const swaggerUi = (name: string) => createReadStream(new URL(import.meta.resolve(`@fastify/swagger-ui/static/${name}`)))

const FILES: [path: string, type: string, content: () => string | NodeJS.ReadableStream][] = [
  ['/docs', 'text/html', () => PAGE],
  ['/docs/start.js', SCRIPT, () => START],
  ['/docs/swagger-ui-bundle.js', SCRIPT, () => swaggerUi('swagger-ui-bundle.js')],
  ['/docs/swagger-ui.css', 'text/css', () => swaggerUi('swagger-ui.css')],
  ['/openapi.yaml', 'application/yaml', () => createReadStream(new URL(import.meta.resolve('#openapi.yaml')))],
]

/** openapi.yaml, and a page that shows it. */
export default fp(
  async (app) => {
    for (const [path, type, content] of FILES) {
      app.get(path, route, (_request, reply) => reply.type(`${type}; charset=utf-8`).send(content()))
    }
    app.get('/docs/', route, (_request, reply) => reply.redirect('../docs'))
  },
  { name: 'api-docs', dependencies: ['access'] },
)
