import { Type } from '@sinclair/typebox'
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { parse } from 'yaml'
import { oneOf } from '#schemas/shapes.js'
import { breakingChanges } from '../../scripts/openapi/additive.js'
import { BASELINE, describeRoutes, PUBLISHED, toYaml } from '../../scripts/openapi/document.js'
import { registeredRoutes } from '../../scripts/openapi/routes.js'
import { tempFolder } from '../support/folders.js'

const routes = await registeredRoutes()
const text = readFileSync(PUBLISHED, 'utf8')
const published = parse(text)
const operations = Object.values(published.paths).flatMap(Object.values)

t.test('openapi.yaml is current', async (t) => {
  t.ok(text === toYaml(describeRoutes(routes)), 'if not, run `npm run openapi`')
})

t.test('openapi.yaml is valid', async (t) => {
  const redocly = fileURLToPath(import.meta.resolve('@redocly/cli/bin/cli.js'))
  const env = { HOME: tempFolder(), REDOCLY_TELEMETRY: 'off', REDOCLY_SUPPRESS_UPDATE_NOTICE: 'true' }
  const args = [redocly, 'lint', '--extends=recommended', '--format=stylish', fileURLToPath(PUBLISHED)]
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' })
  t.equal(status, 0, 'Redocly finds no error', { stdout, stderr })
})

t.test('the protocol has only grown since the baseline', async (t) => {
  t.strictSame(breakingChanges(parse(readFileSync(BASELINE, 'utf8')), describeRoutes(routes)), [])
})

t.test('every API route is in it, and no page', async (t) => {
  const api = routes.filter(({ method, url }) => /^\/(v1\/|healthz)/.test(url) && method !== 'HEAD')
  t.ok(api.length > 15)
  for (const { method, url, schema } of api.filter(({ schema }) => !schema.hide)) {
    const operation = published.paths[url.replace(/:(\w+)/g, '{$1}')]?.[method.toLowerCase()]
    t.equal(operation?.operationId, schema.operationId, `${method} ${url}`)
  }
  for (const page of ['/', '/docs', '/sw.js']) t.notOk(published.paths[page], page)
})

t.test('only health and pairing go without a token', async (t) => {
  const open = operations.filter(({ security }) => security?.length === 0)
  t.strictSame(new Set(open), new Set([published.paths['/v1/pair'].post, published.paths['/healthz'].get]))
})

t.test('a socket has its frames in both directions', async (t) => {
  const attach = published.paths['/v1/sessions/{id}/socket'].get
  t.equal(attach.responses[101].content['application/json'].schema.$ref, '#/components/schemas/ServerFrame')
  t.equal(attach['x-client-frames'].$ref, '#/components/schemas/Command')
  t.hasProps(published.components.schemas, ['StructuredReplay', 'QuestionInput'])
})

const route = (schema) => ({ method: 'PUT', url: '/v1/theme', schema: { operationId: 'setTheme', ...schema } })

t.test('a shape that both sides send is open from the server and exact from the client', async (t) => {
  const Theme = Type.Object({ shade: oneOf(['light', 'dark']) }, { title: 'Theme' })
  const { schemas } = describeRoutes([route({ body: Theme, response: { 200: Theme } })]).components
  const exact = { type: 'string', enum: ['light', 'dark'] }
  t.strictSame(schemas.Theme.properties.shade, { anyOf: [exact, { type: 'string' }] })
  t.strictSame(schemas.ThemeRequest.properties.shade, exact)
})

t.test('a route with no name, or a title that is used twice, is refused', async (t) => {
  t.throws(() => describeRoutes([route({ operationId: undefined })]), /PUT \/v1\/theme needs `operationId`/)
  const response = { 200: Type.String({ title: 'Theme' }), 201: Type.Integer({ title: 'Theme' }) }
  t.throws(() => describeRoutes([route({ response })]), /Two different schemas have the title Theme/)
})
