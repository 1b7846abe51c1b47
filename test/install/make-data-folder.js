// Makes test/fixtures/format-N for today's format. Run it once, when a format is new: a fixture never changes.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { hashToken } from '#plugins/access/tokens.js'
import { MIGRATIONS } from '#plugins/transcript-storage/sqlite/format.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'

const fixture = join(import.meta.dirname, `../fixtures/format-${MIGRATIONS.length}`)
mkdirSync(fixture)

const [data, token] = [tempFolder(), 'hf_only-for-this-fixture']
const storage = openStorage(data, { mayMigrate: true })
await storage.keyValues('server').set('machine', 'fixture')
await storage.devices.add({ id: 'phone', name: 'Phone', createdAt: Date.now() }, hashToken(token))
storage.close()
writeFileSync(join(data, 'settings.json'), '{ "ringEvents": 3 }\n')

const server = await startServer(undefined, { data, args: [] })
server.token = token

async function begin(text, attachment) {
  const { id } = await server.createSession({ agent: 'demo', cwd: '/', trust: true })
  const upload = () => server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', body: attachment })
  const attachments = attachment && [{ blob: (await (await upload()).json()).blob, name: 'notes.txt' }]
  const client = await server.attach(id)
  await client.send(text, { id: 'first', attachments })
  return client
}

try {
  const finished = await begin('Show me the café 😀', 'Some notes')
  const { id: approvalId, options } = await finished.sees({ type: 'approval_request' })
  await finished.command({ type: 'answer', approvalId, optionId: options[0].id })
  await finished.status('idle')

  const archived = await begin(`echo ${'long '.repeat(3500)}ending`)
  await archived.sees({ type: 'turn_end' })
  await archived.command({ type: 'configure', title: 'Put away', archived: true })

  const waiting = await begin('Show me again')
  await waiting.sees({ type: 'approval_request' })
  await waiting.send('echo from the queue', { id: 'queued' })

  const { devices, current } = await server.call('GET', '/v1/devices')
  // Using the fixture changes when its device was last used.
  const expected = { token, current, devices: devices.map((device) => ({ ...device, lastUsedAt: undefined })) }
  for (const [name, { session }] of Object.entries({ finished, archived, waiting })) {
    expected[name] = { session: await server.session(session.id), events: await server.transcript(session.id) }
  }
  writeFileSync(join(fixture, 'expected.json'), `${JSON.stringify(expected, null, 1)}\n`)

  // The keepers' files are left out, because they have this machine's paths.
  await server.stop()
  for (const name of ['holdfast.db', 'blobs', 'settings.json'])
    cpSync(join(data, name), join(fixture, 'data', name), { recursive: true })
} finally {
  await server.end()
}
