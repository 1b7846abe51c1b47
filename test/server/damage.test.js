import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import t from 'tap'
import { inspectData } from '#plugins/transcript-storage/index.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { reply, storeSession } from '../support/logs.js'
import { holdfast, startServer } from '../support/server.js'

const PAGE = 4096

/** A data folder with a session for each list of events. */
async function folderWith(...logs) {
  const data = tempFolder()
  const storage = openStorage(data, { mayMigrate: true })
  await storage.keyValues('server').set('machine', hostname())
  const sessions = []
  for (const [n, events] of logs.entries())
    sessions.push(await storeSession(storage, events, { machine: hostname(), title: `Title ${n}` }))
  storage.close()
  return { data, ids: sessions.map(({ id }) => id) }
}

function zeroPagesWith(data, ...texts) {
  const file = join(data, 'holdfast.db')
  const content = readFileSync(file)
  for (const text of texts)
    for (let at; (at = content.indexOf(text)) >= 0;) content.fill(0, at & -PAGE, (at & -PAGE) + PAGE)
  writeFileSync(file, content)
}

const blocks = (name) => Array.from({ length: 40 }, (_, n) => reply(`${name} ${n}. `.repeat(150)))
const lostIn = (events) => events.filter(({ code }) => code === 'event_damaged').map(({ pos }) => pos)
const text = async (server, path) => (await server.fetch(path)).text()

t.test('a damaged page costs only its own events, and a repair saves the rest', async (t) => {
  // SQLite does not notice that the last page of a long row is wiped.
  const long = reply(`${'long '.repeat(2500)}ending`)
  const { data, ids } = await folderWith([long, ...blocks('heron')], blocks('xyzzy'), blocks('stork'), blocks('crane'))
  const [damaged, deleted, healthy] = ids
  zeroPagesWith(data, 'ending', 'heron 20.', 'xyzzy 20.')
  const server = await startServer(t, { data })
  const { id, agent, client } = await server.working()

  const events = await server.transcript(damaged)
  const lost = lostIn(events)
  t.ok(lost.includes(2) && lost.includes(23) && lost.length <= 3 && events.length === 42, `lost: ${lost}`)
  t.match(events[1].text, 'holdfast repair')
  t.same((await server.attach(damaged)).events, events)
  t.match(await text(server, `/v1/sessions/${damaged}/export`), /database is damaged[^]*heron 39/)
  t.match(await server.call('GET', '/v1/search?q=heron+39'), { results: [{ sessionId: damaged }] })

  t.match(await server.request('DELETE', `/v1/sessions/${deleted}`), { status: 202, body: { code: 'storage_damaged' } })
  t.match(await server.request('DELETE', `/v1/sessions/${healthy}`), { status: 204 })
  await agent.text('still here')
  await client.sees({ text: 'still here' })
  t.match(await client.command({ type: 'interrupt' }), { type: 'ack' })
  await client.sees({ type: 'turn_end', reason: 'interrupted' })
  t.match(await holdfast(['repair', '--data', data]), { code: 1, stderr: 'Stop it first' })

  const before = await server.transcript(id)
  await server.stop()
  t.match(await holdfast(['repair', '--data', data]), {
    code: 0,
    stdout: new RegExp(
      `^Saved 3 sessions. Lost:\\n  ${damaged} Title 0: ${lost.length} events \\(2, .*23.*\\)\\nThe damaged`,
    ),
  })
  t.notOk(readFileSync(join(data, 'holdfast.db')).includes('xyzzy'))
  t.match(await holdfast(['repair', '--data', data]), { stdout: 'The database is sound.' })
  await server.start()
  t.same([lostIn(await server.transcript(damaged)), await server.transcript(id)], [lost, before])
})

t.test('an outline marks the prompts that are damaged, and does without a damaged index', async (t) => {
  const prompt = (text) => ({ type: 'user_message', id: text.slice(0, 20), text })
  const turns = Array.from({ length: 300 }, (_, n) => [prompt(`Prompt ${n}.`), reply('word '.repeat(300))]).flat()
  const { data, ids } = await folderWith([...turns, prompt(`${'long '.repeat(2500)}ending`)])
  zeroPagesWith(data, 'ending', 'Prompt 100.')
  const server = await startServer(t, { data })
  const outline = async () => (await server.call('GET', `/v1/sessions/${ids[0]}/outline?limit=1000`)).prompts

  const events = await server.transcript(ids[0])
  const expected = events
    .filter(({ pos }) => pos % 2 === 0)
    .map(({ pos, ts, text, code }) => ({ pos, text, at: ts, ...(code === 'event_damaged' && { damaged: true }) }))
  t.match([expected[0], expected[100], expected[300]], [{ text: 'Prompt 0.' }, { damaged: true }, { damaged: true }])
  t.strictSame(await outline(), expected)

  await server.stop()
  const file = join(data, 'holdfast.db')
  const db = new DatabaseSync(file)
  const { rootpage } = db.prepare(`SELECT rootpage FROM sqlite_schema WHERE name = 'events_messages'`).get()
  db.close()
  writeFileSync(file, readFileSync(file).fill(0, (rootpage - 1) * PAGE, rootpage * PAGE))
  await server.start()
  t.strictSame(
    await outline(),
    expected.filter(({ damaged }) => !damaged),
  )
})

t.test('doctor finds a wiped page that SQLite does not notice', async (t) => {
  const { data } = await folderWith([reply(`${'long '.repeat(2500)}ending`)])
  zeroPagesWith(data, 'ending')
  t.match((await holdfast(['doctor', '--data', data])).stdout, /problem +Data folder.*holdfast repair/)
})

t.test("a repair makes sessions' lost records anew, and reads a file that is cut short", async (t) => {
  const { data, ids } = await folderWith(
    [{ type: 'user_message', id: 'first', text: 'Find the heron' }],
    blocks('stork'),
  )
  zeroPagesWith(data, 'Title 0')
  truncateSync(join(data, 'holdfast.db'), readFileSync(join(data, 'holdfast.db')).indexOf('stork 39.') & -PAGE)
  t.match(await holdfast(['repair', '--data', data]), {
    code: 0,
    stdout: `${ids[0]} Find the heron: its name, settings and queue`,
  })
  const storage = openStorage(data, { mayMigrate: false })
  t.teardown(storage.close)
  t.match((await storage.sessions.get(ids[0])).session, { head: 2, cwd: '/project', machine: hostname() })
  t.match(await storage.log.event(ids[1], 30), { text: 'stork 28.' })
})

t.test("a repair that loses the machine's name takes it from a session", async (t) => {
  const { data } = await folderWith()
  const before = openStorage(data, { mayMigrate: false })
  await storeSession(before, [], { machine: 'former-name' })
  before.close()
  zeroPagesWith(data, 'server"machine"')
  t.match(await holdfast(['repair', '--data', data]), { code: 0, stdout: 'Part of: trusted folders' })
  const storage = openStorage(data, { mayMigrate: false })
  t.teardown(storage.close)
  t.equal(await storage.keyValues('server').get('machine'), 'former-name')
})

t.test('a write that fails does not take the others in its transaction with it', async (t) => {
  const storage = openStorage(tempFolder(), { mayMigrate: true })
  t.teardown(storage.close)
  const device = { id: 'twice', name: 'Phone', createdAt: 1 }
  const writes = [
    storage.devices.add(device, 'a'),
    storage.devices.add(device, 'b'),
    storage.keyValues('topic').set('key', 1),
  ]
  t.same(
    (await Promise.allSettled(writes)).map(({ status }) => status),
    ['fulfilled', 'rejected', 'fulfilled'],
  )
  t.same([await storage.devices.list(), await storage.keyValues('topic').get('key')], [[device], 1])
})

t.test('an event whose blob is gone or cut short is marked, and the rest works', async (t) => {
  const {
    data,
    ids: [id],
  } = await folderWith([reply('heron '.repeat(5000)), reply('stork '.repeat(50_000)), reply('the end')])
  const paths = readdirSync(join(data, 'blobs', id)).map((blob) => join(data, 'blobs', id, blob))
  rmSync(paths[0])
  truncateSync(paths[1], 100)
  t.same(inspectData(data).missingFiles.sort(), paths.sort())

  const server = await startServer(t, { data })
  const path = `/v1/sessions/${id}`
  const marked = [
    {},
    { text: 'heron', full: { missing: true } },
    { text: 'stork', full: { missing: true } },
    { text: 'the end' },
  ]
  const { events } = await server.call('GET', `${path}/transcript?whole=true`)
  t.match(events, marked)
  t.match((await server.attach(id, { whole: true })).events, marked)
  t.same(
    (await text(server, `${path}/export?format=ndjson`))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    events,
  )
  t.match(await text(server, `${path}/export`), /heron[^]*rest is missing[^]*stork[^]*rest is missing[^]*the end/)
  t.match(await server.call('GET', '/v1/search?q=stork'), { results: [{ pos: 3 }] })
  const { blob } = events[1].full
  t.match(await server.request('GET', `${path}/blobs/${blob}`), { status: 404, body: { code: 'blob_missing' } })
  t.match(await server.command(id, { type: 'send', id: 'm', text: 'See', attachments: [{ blob }] }), {
    body: { code: 'unknown_blob' },
  })
})
