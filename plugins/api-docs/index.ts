import fp from 'fastify-plugin'
import { createReadStream } from 'node:fs'

// Every address is relative, for a sub-path, and nothing is inline, for the content security policy.
const PAGE = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Holdfast API</title>
    <link rel="icon" href="icon.svg" />
    <link rel="stylesheet" href="docs/swagger-ui.css" />
  </head>
  <body>
    <main id="docs"></main>
    <script src="docs/swagger-ui-bundle.js"></script>
    <script src="docs/start.js"></script>
  </body>
</html>
`

/** Without `validatorUrl: null`, Swagger UI may send the document's address to a public validator. */
const START = `SwaggerUIBundle({
  dom_id: '#docs',
  url: new URL('openapi.yaml', location.href).href,
  validatorUrl: null,
})
`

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
