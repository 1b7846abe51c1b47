import { DatabaseSync } from '@photostructure/sqlite'
import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { MIGRATIONS } from '#plugins/transcript-storage/sqlite/format.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { bytesOf, filesIn, filesWith } from '../support/live-files.js'
import { storeSession } from '../support/logs.js'
import { limitFiles } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const serveFrom = (data) => holdfast(['serve', '--port', '0', '--data', data])

t.test('a second server on the same data folder is refused, and the first is unharmed', async (t) => {
  const { agent, client } = await server.working()
  t.match(await serveFrom(server.data), { code: 1, stderr: `Another Holdfast server is using ${server.data}` })
  await agent.text('still here')
  t.ok(await client.sees({ text: 'still here' }))
})

t.test(
  'when writes fail, nothing is acknowledged or shown, users see why, and work then resumes',
  needs('prlimit', 'util-linux'),
  async (t) => {
    const { id, agent, client } = await server.working()
    limitFiles(server.pid, 0)
    t.teardown(() => limitFiles(server.pid, 'unlimited'))
    t.match(await client.send('refused', { id: 'again' }), { type: 'error', code: 'write_failed', retry: true })
    t.match(await server.fetch(`/v1/sessions/${id}/blobs`, { method: 'POST', body: 'x' }), { status: 503 })
    await agent.text('held up')
    await agent.text('y'.repeat(100_000))
    t.match(await until(() => client.session.problem), { message: 'cannot write' })
    t.match(await server.session(id), { head: 3, problem: Object })
    t.equal((await server.attach(id)).events.length, 3, 'what is stored can still be read')

    limitFiles(server.pid, 'unlimited')
    await until(() => client.events.length === 5)
    t.match(await client.send('refused', { id: 'again' }), { type: 'ack', eventPos: 6 })
    t.notOk(client.session.problem)
    t.same(client.events, await server.transcript(id))
  },
)

t.test('a server that starts with no room says where it is, and the command line finds it once there is', async (t) => {
  const data = tempFolder()
  const obstacle = join(data, 'server.json.new')
  mkdirSync(obstacle)
  const server = await startServer(t, { data })
  await until(() => server.output.includes('cannot be written to'), 'the warning')
  rmdirSync(obstacle)
  t.match(await holdfast(['stop', '--data', data]), { code: 0, stdout: 'Stopped the server' })
})

t.test('a damaged database is reported, and left as it is', async (t) => {
  const good = tempFolder()
  openStorage(good, { mayMigrate: true }).close()
  const whole = readFileSync(join(good, 'holdfast.db'))
  const damages = {
    overwritten: Buffer.from('not a database '.repeat(999)),
    emptied: Buffer.alloc(0),
    'cut short': whole.subarray(0, 5000),
  }
  for (const [how, content] of Object.entries(damages)) {
    const file = join(tempFolder(), 'holdfast.db')
    writeFileSync(file, content)
    t.match(await serveFrom(join(file, '..')), { code: 1, stderr: `${file} is damaged` }, how)
    t.ok(readFileSync(file).equals(content))
  }
})

t.test('an older format is copied and then migrated, whole or not at all; a newer one is refused', async (t) => {
  const data = tempFolder()
  const first = openStorage(data, { mayMigrate: true })
  await first.keyValues('topic').set('key', 'value')
  first.close()

  const step = 'UPDATE notes SET json = \'"migrated"\''
  const open = (mayMigrate, ...steps) => openStorage(data, { mayMigrate, migrations: [...MIGRATIONS, ...steps] })
  async function valueIn(storage) {
    return storage.keyValues('topic').get('key').finally(storage.close)
  }
  t.throws(() => open(false, step), { code: 'format_too_old' })
  t.throws(() => open(true, step, 'NONSENSE'))
  t.equal(await valueIn(open(true)), 'value')
  t.equal(await valueIn(open(true, step)), 'migrated')
  t.ok(statSync(join(data, `holdfast.db.format-${MIGRATIONS.length}`)).size > 0)
  t.match(await serveFrom(data), { code: 1, stderr: 'newer Holdfast' })
})

t.test('a deleted session leaves nothing in the data folder, and gives its space back', async (t) => {
  const server = await startServer(t)
  const { id, agent, client } = await server.working()
  await client.send('xyzzy in a message')
  await agent.text('xyzzy in a blob '.repeat(5000))
  await agent.say(
    ...Array.from({ length: 500 }, (_, n) => ({
      type: 'thinking',
      id: `${n}`,
      key: `xyzzy${n}`,
      text: 'xyzzy '.repeat(2000),
    })),
  )
  await client.sees({ id: '499' })
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.same(filesWith(server.data, 'xyzzy'), [])
  t.ok(bytesOf(filesIn(server.data).filter(({ path }) => path !== join(server.data, 'reserve'))) < 500_000)
})

t.test('the list is paged, newest first, with no gap or repeat', async (t) => {
  const made = await Promise.all(Array.from({ length: 25 }, () => server.createSession()))
  const listed = []
  for (let query = 'limit=7'; query;) {
    const { sessions, next } = await server.call('GET', `/v1/sessions?${query}`)
    listed.push(...sessions)
    query = next && `limit=7&cursor=${next}`
  }
  t.same(new Set(listed.slice(0, 25).map(({ id }) => id)), new Set(made.map(({ id }) => id)))
  t.equal(new Set(listed.map(({ id }) => id)).size, listed.length)
  t.same(
    listed,
    listed.toSorted((a, b) => b.updatedAt - a.updatedAt),
  )
})

t.test('the list can be filtered, and each session has a size', async (t) => {
  const { id, session, agent, client } = await server.working()
  const ids = async (query) =>
    (await server.call('GET', `/v1/sessions?${new URLSearchParams(query)}`)).sessions.map(({ id }) => id)
  await agent.text('x'.repeat(100_000))
  await agent.ask('card')
  await client.status('waiting')
  t.same([await ids({ status: 'waiting' }), await ids({ folder: session.cwd })], [[id], [id]])
  t.same(await ids({ folder: session.cwd, updatedBefore: client.session.updatedAt }), [])
  const { bytes } = (await server.call('GET', '/v1/disk')).sessions.find((each) => each.id === id)
  t.ok(bytes > 100_000 && bytes < 120_000)
})

function openIn(t, data = tempFolder()) {
  const storage = openStorage(data, { mayMigrate: true })
  t.teardown(storage.close)
  return storage
}

t.test('source keys keep their first position, if they have one', async (t) => {
  const storage = openIn(t)
  const [{ id }, other] = [await storeSession(storage), await storeSession(storage)]
  const record = await storage.sessions.get(id)
  const keys = [{ key: 'z\0first', pos: 2 }, { key: 'second', pos: 5 }, { key: 'plain' }]
  await storage.commit({ ...record, events: [], keys })
  await storage.commit({ ...record, events: [], keys: [{ key: 'second', pos: 7 }] })
  t.strictSame(Object.fromEntries(await storage.log.sourceKeys(id)), { 'z\0first': 2, second: 5, plain: undefined })
  t.equal((await storage.log.sourceKeys(other.id)).size, 0)
  t.same([...(await storage.log.known(id, ['plain', 'z', 'z\0first']))], ['plain', 'z\0first'])
})

t.test('a lent blob takes no room, is absent if the blob is lost, and goes with its session', async (t) => {
  const data = tempFolder()
  const { blobs, eraser, ...storage } = openIn(t, data)
  const { id } = await storeSession(storage)
  const { blob } = await blobs.put(id, Buffer.from('notes'), 'text/plain')
  const used = await storage.diskUse()
  const file = blobs.lend(id, blob)
  t.same([readFileSync(file, 'utf8'), file.includes('blobs'), blobs.lend(id, blob)], ['notes', false, file])
  t.same(await storage.diskUse(), used)
  rmSync(join(data, 'blobs', id, blob))
  t.notOk(existsSync(blobs.lend(id, blob)))
  await eraser.remove(id)
  await eraser.wipe()
  t.notOk(existsSync(file))
})

t.test("format 1's keys have no position, and its open outside turn moves to imports", async (t) => {
  const data = tempFolder()
  openStorage(data, { mayMigrate: true, migrations: MIGRATIONS.slice(0, 1) }).close()
  const old = new DatabaseSync(join(data, 'holdfast.db'))
  old.exec(`INSERT INTO sessions VALUES (1, 'a', '', 0, 0, 0, 0, 0, '{}', '[]', '{"queue":[],"outsideTurn":{"since":2}}');
            INSERT INTO source_keys VALUES (1, '"old"')`)
  old.close()
  const { sessions, log } = openIn(t, data)
  t.strictSame((await sessions.get('a')).work, { queue: [], extensions: { imports: { since: 2 } } })
  t.strictSame([...(await log.sourceKeys('a'))], [['old', undefined]])
})
