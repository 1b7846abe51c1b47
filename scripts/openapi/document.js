import { STATUS_CODES } from 'node:http'
import { stringify } from 'yaml'
import { ADMITTED } from '#plugins/access/index.js'
import { QuestionInput, SUBPROTOCOL, TOKEN_HEADER, TOKEN_SUBPROTOCOL_PREFIX } from '#schemas/index.js'
import { version } from '#src/version.js'
import { Components } from './components.js'

export const PUBLISHED = new URL('../../openapi.yaml', import.meta.url)
export const BASELINE = new URL('../../test/protocol/baseline/openapi.yaml', import.meta.url)

const JSON_TYPE = 'application/json'
const MEANINGS = { 101: 'A WebSocket. Each frame from the server', '4XX': 'Refused', '5XX': 'The server failed' }

const info = {
  title: 'Holdfast',
  version,
  description: [
    'The server runs a coding agent and owns the transcript. A client attaches, gets the transcript back, and carries on.',
    'The protocol only grows. Ignore unknown types and fields, and have a fallback for unknown values.',
    '`x-credentials` lists who may use an operation: the scopes of tokens, and `share` for a link to that very session.',
    "A socket's `101` response is what the server sends on it, and `x-client-frames` is what the client may send. " +
      'The rules for both are in `docs/protocol.md`.',
  ].join('\n\n'),
  license: { name: 'MIT', identifier: 'MIT' },
}

const securitySchemes = {
  bearer: { type: 'http', scheme: 'bearer', description: 'A token from pairing or `holdfast token create NAME`' },
  header: {
    type: 'apiKey',
    in: 'header',
    name: TOKEN_HEADER,
    description:
      "The same token, for when a proxy takes `Authorization`. A browser's socket offers the subprotocols " +
      `\`${SUBPROTOCOL}\` and \`${TOKEN_SUBPROTOCOL_PREFIX}TOKEN\` instead`,
  },
}

const content = (schema, types = [JSON_TYPE]) => Object.fromEntries(types.map((type) => [type, { schema }]))

function responses({ response = {}, produces }, convert) {
  const described = Object.entries(response).map(([key, source]) => {
    const status = key.replace('xx', 'XX')
    const description = MEANINGS[status] ?? source.description ?? STATUS_CODES[status] ?? 'Any other answer'
    if (source.type === 'null') return [status, { description }]
    return [status, { description, content: content(convert(source), status.startsWith('2') ? produces : undefined) }]
  })
  return Object.fromEntries(described)
}

function request({ params, querystring, headers, body, optionalBody, consumes, clientFrames }, convert) {
  const parameters = Object.entries({ path: params, query: querystring, header: headers }).flatMap(([place, object]) =>
    Object.entries(object?.properties ?? {}).map(([name, source]) => {
      const { description, ...schema } = convert(source)
      return { name, in: place, required: object.required?.includes(name) ?? false, description, schema }
    }),
  )
  return {
    parameters: parameters.length > 0 ? parameters : undefined,
    requestBody: body && { required: !optionalBody, content: content(convert(body), consumes) },
    'x-client-frames': clientFrames && convert(clientFrames),
  }
}

/** The OpenAPI document of these Fastify routes. */
export function describeRoutes(routes) {
  const components = new Components()
  const fromServer = (schema) => components.convert(schema, 'server')
  const fromClient = (schema) => components.convert(schema, 'client')
  const published = routes.filter(({ method, schema }) => method !== 'HEAD' && !schema?.hide)
  const unnamed = published.find(({ schema }) => !schema?.operationId)
  if (unnamed) throw new Error(`${unnamed.method} ${unnamed.url} needs \`operationId\` or \`hide\` in its schema.`)

  // The server's shapes come first, so that they have the first choice of names.
  const inputs = [fromServer(QuestionInput)]
  const answers = published.map(({ schema }) => responses(schema, fromServer))
  const paths = {}
  for (const [index, { method, url, schema, config }] of published.entries()) {
    const { tags, operationId, summary, description, clientFrames } = schema
    const path = (paths[url.replace(/:(\w+)(\(.*?\))?/g, '{$1}')] ??= {})
    path[method.toLowerCase()] = {
      tags,
      operationId,
      summary,
      description: description ?? (clientFrames?.title && `Each frame from the client is a \`${clientFrames.title}\`.`),
      security: config?.open ? [] : undefined,
      'x-credentials': config?.open ? undefined : ADMITTED[config?.needs ?? 'full'],
      ...request(schema, fromClient),
      responses: answers[index],
    }
  }

  const document = {
    openapi: '3.1.0',
    info,
    // Relative to where the server has this file, so it is right under a sub-path too.
    servers: [{ url: '.' }],
    security: Object.keys(securitySchemes).map((name) => ({ [name]: [] })),
    paths,
    'x-approval-inputs': inputs,
    components: { securitySchemes, schemas: components.schemas },
  }
  return JSON.parse(JSON.stringify(document))
}

export const toYaml = (document) =>
  `# Written by \`npm run openapi\` from the routes and schemas/.\n${stringify(document, { lineWidth: 0 })}`
