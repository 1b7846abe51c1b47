// One suite against both readers: the owner's SQLite, and another member's view of its copy in PostgreSQL.
import t from 'tap'
import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { createApp } from '#src/app.js'
import { needsPostgres, startPostgres } from '../support/fleet.js'
import { tempFolder } from '../support/folders.js'
import { bareEnv } from '../support/server.js'
import { until } from '../support/wait.js'

const RING_EVENTS = 50
const HEAD = 304
const LARGE = 'large ✓ '.repeat(80_000)
const FILE = randomBytes(700_000)
const parsed = (entries) => entries.map((entry) => JSON.parse(Buffer.from(entry)))
const positions = (entries) => parsed(entries).map(({ pos }) => pos)
const bytesOf = async (content) => (content instanceof Uint8Array ? content : Buffer.concat(await content.toArray()))

async function suite(t, { log, sessions, blobs }, { id, ids, file, empty, cwd }) {
  const all = await log.read(id, { from: 1, to: HEAD, bytes: Infinity })
  t.same(
    positions(all),
    Array.from({ length: HEAD }, (_, i) => i + 1),
  )
  const size = (from, to) => all.slice(from - 1, to).reduce((sum, entry) => sum + entry.length, 0)
  for (const [span, expected] of [
    [{ from: 5, to: 7, bytes: 1e6 }, [5, 6, 7]],
    [{ from: 7, to: 5, bytes: 1e6 }, [7, 6, 5]],
    [{ from: 5, to: 9, bytes: 0 }, [5]],
    [{ from: 5, to: 9, bytes: size(5, 7) }, [5, 6, 7]],
    [{ from: 9, to: 1, bytes: size(7, 9) - 1 }, [9, 8]],
    [{ from: HEAD, to: HEAD + 5, bytes: 1e6 }, [HEAD]],
    [{ from: HEAD + 1, to: HEAD + 1, bytes: 0 }, []],
  ]) {
    t.same(positions(await log.read(id, span)), expected, JSON.stringify(span))
    t.equal(await log.count(id, span), expected.length)
  }
  t.equal(await log.reach(id, { from: HEAD, to: 1, bytes: Infinity }), HEAD - RING_EVENTS + 1, 'a replay is bounded')
  t.equal(await log.reach(id, { from: HEAD, to: 300, bytes: Infinity }), 300)
  t.equal(await log.reach(id, { from: HEAD, to: 1, bytes: size(HEAD - 2, HEAD) }), HEAD - 2)

  const reached = await log.read(id, { from: HEAD - 2, to: HEAD, bytes: size(HEAD - 2, HEAD - 1) })
  t.same(positions(reached), [HEAD - 2, HEAD - 1], 'what was reached reads as before')

  t.same(positions(await log.messages(id, { before: HEAD + 1, limit: 2 })), [255, 155])
  t.same(positions(await log.messages(id, { before: 155, limit: 9 })), [55])

  t.equal((await log.event(id, 2)).text, 'NUL \0, a line\nbreak, "quotes", \\ and 😀')
  const shortened = await log.event(id, 3)
  t.ok(shortened.full)
  t.equal((await log.whole(id, shortened)).text, LARGE)
  t.match(await log.event(id, 4), { type: 'approval_request', id: 'card' })

  t.same(await blobs.recorded(id, file.blob), file)
  t.ok(Buffer.from(await bytesOf(await blobs.content(id, file))).equals(FILE))
  t.equal((await bytesOf(await blobs.content(id, empty))).length, 0)
  t.same([await blobs.has(id, file), await blobs.has(ids[1], file)], [true, false], 'a blob belongs to one session')
  t.equal(await blobs.recorded(id, 'f'.repeat(64)), undefined)

  t.match(await sessions.get(id), { session: { id, head: HEAD, machine: 'owner', status: 'waiting' }, pins: [1, 4] })
  for (const read of [sessions.get('none'), sessions.mark('none'), log.read('none', { from: 1, to: 1, bytes: 0 })].map(
    (p) => p.catch((error) => error),
  ))
    t.equal((await read).code, 'session_not_found')
  t.same(
    (await sessions.marks()).map((mark) => mark.id),
    ids.toReversed(),
  )
  t.same(
    (await sessions.titles()).map(({ title }) => title),
    ['d', 'c', 'b', 'a'],
  )

  const titles = async (query) => (await sessions.list(query)).sessions.map(({ title }) => title).join('')
  const first = await sessions.list({ limit: 2 })
  t.same([await titles({}), await titles({ limit: 2 }), await titles({ cursor: first.next })], ['adc', 'ad', 'c'])
  t.equal((await sessions.list({ limit: 3 })).next, undefined)
  for (const [query, expected] of [
    [{ archived: true }, 'b'],
    [{ status: 'idle' }, 'dc'],
    [{ inbox: true }, 'a'],
    [{ folders: [cwd] }, 'c'],
    [{ idPrefix: ids[3].slice(0, 8) }, 'd'],
    [{ updatedBefore: 1 }, ''],
  ])
    t.equal(await titles(query), expected, JSON.stringify(query))
}

t.test('with no database, no driver is loaded', async (t) => {
  const script = `
    const { createApp } = await import('#src/app.js')
    await (await (await createApp({ data: process.argv[1] })).ready()).close()
    console.log(Object.keys((await import('node:module')).createRequire(import.meta.url).cache).join('\\n'))`
  const options = { env: bareEnv(), cwd: new URL('.', import.meta.url), encoding: 'utf8' }
  const loaded = execFileSync(process.execPath, ['--input-type=module', '-e', script, tempFolder()], options)
  t.match(loaded, 'node_modules/fastify/')
  t.notMatch(loaded, 'node_modules/pg')
})

t.test('both readers give the same', needsPostgres(), async (t) => {
  const postgres = await startPostgres(t)
  async function start(machineName) {
    const options = { database: postgres.url(), machineName, ringEvents: RING_EVENTS, env: bareEnv() }
    const app = await createApp({ ...options, data: join(tempFolder(), 'data') })
    t.teardown(() => app.close())
    return app.ready()
  }
  const [owner, other] = [await start('owner'), await start('other')]

  const made = []
  for (const title of 'abcd') made.push(await owner.lifecycle.create({ agent: 'demo', cwd: tempFolder(), title }))
  const ids = made.map((session) => session.id)
  const [id] = ids
  const file = await owner.storage.blobs.put(id, FILE, 'image/png')
  const empty = await owner.storage.blobs.put(id, Buffer.alloc(0), 'text/plain')
  await (
    await owner.lifecycle.open(id)
  ).change((edit) => {
    const say = (text) => edit.log({ type: 'assistant_text', id: `m${edit.events.length}`, text })
    say('NUL \0, a line\nbreak, "quotes", \\ and 😀')
    say(LARGE)
    edit.ask({ type: 'approval_request', id: 'card', kind: 'tool', name: 'Bash', input: {}, options: [] })
    for (let i = 0; i < 300; i++) {
      if (i % 100 === 50) edit.log({ type: 'user_message', id: `u${i}`, text: 'Go on' })
      else say('x'.repeat(i * 7))
    }
  })
  await owner.lifecycle.command(ids[1], { type: 'configure', id: 'archive', archived: true }, 'Test')
  const listed = async () => JSON.stringify((await other.directory.list({})).sessions)
  await until(async () => (await listed()) === JSON.stringify((await owner.lifecycle.list({})).sessions), 'the copies')

  const fixture = { id, ids, file, empty, cwd: made[2].cwd }
  await t.test('SQLite', (t) => suite(t, owner.storage, fixture))
  await t.test('PostgreSQL', (t) => suite(t, other.directory, fixture))

  await t.test('a list pages through both, by one cursor', async (t) => {
    for (const title of 'xy') await other.lifecycle.create({ agent: 'demo', cwd: tempFolder(), title })
    await owner.lifecycle.create({ agent: 'demo', cwd: tempFolder(), title: 'z' })
    await until(async () => (await listed()).includes('"z"'), 'the new session')
    let [titles, next] = ['', undefined]
    do {
      const page = await other.directory.list({ limit: 2, cursor: next })
      titles += page.sessions.map(({ title }) => title).join('')
      next = page.next
    } while (next)
    t.equal(titles, 'azyxdc')
  })
})
