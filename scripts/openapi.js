// Writes openapi.yaml from the built server. With --baseline, it also becomes what later versions must only add to.
import { readFileSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { parse } from 'yaml'
import { breakingChanges } from './openapi/additive.js'
import { BASELINE, describeRoutes, PUBLISHED, toYaml } from './openapi/document.js'
import { registeredRoutes } from './openapi/routes.js'

const { values } = parseArgs({ options: { baseline: { type: 'boolean' } } })
const document = describeRoutes(await registeredRoutes())
const breaks = breakingChanges(parse(readFileSync(BASELINE, 'utf8')), document)

writeFileSync(PUBLISHED, toYaml(document))
if (values.baseline) writeFileSync(BASELINE, toYaml(document))
if (breaks.length > 0) {
  const heading = values.baseline
    ? 'The new baseline accepts these changes, which break clients of the old one:'
    : 'The protocol may only grow. These changes break it:'
  console.error([heading, ...breaks].join('\n  '))
  process.exitCode = values.baseline ? 0 : 1
}
