import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import t from 'tap'
import * as schemas from '#schemas/index.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { misfit } from '../support/schemas.js'
import { bareEnv, BIN, startServer } from '../support/server.js'

const page = readFileSync(new URL('../../docs/protocol.md', import.meta.url), 'utf8')
// An example's fence names its schema after its language.
const blocks = [...page.matchAll(/^```(\w+) ?(\w*)\n(.*?)^```/gms)].map(([, language, schema, text]) => ({
  language,
  schema,
  text,
}))

t.test('every JSON example fits the schema that it names', async (t) => {
  const examples = blocks.filter(({ language }) => language.startsWith('json'))
  const named = new Map(Object.entries(schemas))
  t.ok(examples.length > 15)
  for (const { language, schema, text } of examples) {
    for (const json of language === 'jsonl' ? text.trim().split('\n') : [text]) {
      t.equal(misfit(named.get(schema), JSON.parse(json)), undefined, schema)
    }
  }
})

t.test('every frame, command and close code is described', async (t) => {
  const { ServerFrame, ListFrame, Command, CLOSE_CODES } = schemas
  const types = [ServerFrame, ListFrame, Command].flatMap(({ anyOf }) => anyOf.map((one) => one.properties.type.const))
  const missing = [
    ...types.filter((type) => !page.includes(`\`${type}\``) && !page.includes(`"type":"${type}"`)),
    ...Object.values(CLOSE_CODES).filter((code) => !page.includes(`| ${code} `)),
  ]
  t.strictSame(missing, [])
})

t.test('every notice and tool has a row, with all of its fields', async (t) => {
  const missingFrom = (text, table) =>
    Object.entries(table).flatMap(([name, { properties }]) => {
      const row = text.split('\n').find((line) => line.startsWith(`| \`${name}\` `))
      return row && Object.keys(properties).every((field) => row.includes(`\`${field}`)) ? [] : name
    })
  const notices = readFileSync(new URL('../../docs/notices.md', import.meta.url), 'utf8')
  t.strictSame(missingFrom(notices, schemas.NOTICES), [])
  t.strictSame(missingFrom(page, schemas.TOOL_INPUTS), [])
})

t.test('the walk-through prints what it says', { ...needs('curl'), ...needs('jq') }, async (t) => {
  const server = await startServer(t, { args: [] })
  const commands = blocks.flatMap(({ language, text }) => (language === 'sh' ? text : [])).join('')
  const script = `holdfast() { "$NODE" "$BIN" "$@"; }\n${commands.replace(/^URL=.*/, `URL=${server.url}`)}`
  const env = { ...bareEnv(), NODE: process.execPath, BIN, HOLDFAST_DATA: server.data }
  const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], {
    env,
    cwd: tempFolder(),
    timeout: 120_000,
  })
  t.strictSame(stdout.trim().split('\n'), commands.match(/(?<=^# ).*/gm))
  t.strictSame((await server.call('GET', '/v1/sessions')).sessions, [])
})
