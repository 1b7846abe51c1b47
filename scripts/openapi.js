// Writes openapi.yaml from the built server. With --baseline, it also moves the baseline forward.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { parse } from 'yaml'
import { breakingChanges } from './openapi/additive.js'
import { BASELINE, describeRoutes, PUBLISHED, toYaml } from './openapi/document.js'
import { registeredRoutes } from './openapi/routes.js'

const { values } = parseArgs({ options: { baseline: { type: 'boolean' } } })
const document = describeRoutes(await registeredRoutes())
const breaks = existsSync(BASELINE) ? breakingChanges(parse(readFileSync(BASELINE, 'utf8')), document) : []

writeFileSync(PUBLISHED, toYaml(document))
if (breaks.length > 0) {
  console.error(['The protocol may only grow. These changes break it, so the baseline stays:', ...breaks].join('\n  '))
  process.exitCode = 1
} else if (values.baseline) {
  writeFileSync(BASELINE, toYaml(document))
}
