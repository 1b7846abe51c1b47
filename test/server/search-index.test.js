import fc from 'fast-check'
import { spawnSync } from 'node:child_process'
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { startAt } from '#plugins/search/cursor.js'
import { find } from '#plugins/search/find.js'
import { Indexer } from '#plugins/search/indexer.js'
import { Reader } from '#plugins/search/reader.js'
import { search as runSearch } from '#plugins/search/search.js'
import { Titles } from '#plugins/search/titles.js'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { tempFolder } from '../support/folders.js'
import { filesIn, filesWith } from '../support/live-files.js'
import { reply, storeSession } from '../support/logs.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const sessionsWith = async (server, q) =>
  (await server.call('GET', `/v1/search?q=${q}&perSession=1`)).results.map(({ sessionId }) => sessionId)

const sourcesOf = ({ sessions }, indexer) => ({ sessions, indexer, titles: new Titles(sessions) })

/** The plugin's parts with no server around them. */
function open(t, { data = tempFolder(), quiet } = {}) {
  const storage = openStorage(data, { mayMigrate: true })
  const indexer = new Indexer(storage, join(data, 'search'), { warn() {}, error: t.error }, quiet)
  const search = (query) => runSearch(sourcesOf(storage, indexer), query, new AbortController().signal)
  const snippets = async (q) => (await search({ q })).results.map(({ snippet }) => snippet)
  let closed
  const close = () => (closed ??= indexer.close().then(storage.close))
  t.teardown(close)
  return { data, storage, indexer, search, snippets, close }
}

t.test('a deleted session leaves no byte in the data folder, even if the server is killed', async (t) => {
  const server = await startServer(t)
  const sessions = await Promise.all([0, 1, 2].map(() => server.working()))
  const [kept, deleted, halfDeleted] = sessions
  // Three Cyrillic letters are one whole term of the index.
  const secrets = ['harmless', 'xyzzy жщю', 'plugh фыъ']
  for (let round = 0; round < 40; round++) {
    const texts = secrets.map((secret) => `${secret} `.repeat(round === 7 ? 5000 : 1 + ((round * 37) % 90)))
    await Promise.all(sessions.map(({ agent }, n) => agent.text(texts[n], `round ${round}`)))
    await Promise.all(sessions.map(({ client }) => client.sees({ id: `round ${round}` })))
  }
  await deleted.client.send('xyzzy in the queue')
  t.same(await sessionsWith(server, 'xyzzy'), [deleted.id])
  t.ok(filesWith(join(server.data, 'search'), 'жщю').length > 0)

  await server.call('DELETE', `/v1/sessions/${deleted.id}`)
  await server.kill()
  for (const trace of ['xyzzy', 'жщю', deleted.id]) t.same(filesWith(server.data, trace), [], trace)

  await server.start()
  t.same([await sessionsWith(server, 'xyzzy'), await sessionsWith(server, 'plugh')], [[], [halfDeleted.id]])
  await server.kill()
  // This is what a server leaves if it dies right after a deletion's first commit.
  const storage = openStorage(server.data, { mayMigrate: false })
  await storage.eraser.remove(halfDeleted.id).finally(storage.close)
  await server.start()
  // Files come and go while it wipes.
  const wiped = async () => ['plugh', 'фыъ'].every((trace) => filesWith(server.data, trace).length === 0)
  await until(() => wiped().catch(() => false), 'the wipe to be finished, with no search asked for')
  t.same(await sessionsWith(server, 'harmless'), [kept.id])
  t.same(new Set(filesIn(join(server.data, 'search')).map(({ stats }) => stats.mode & 0o777)), new Set([0o600]))
})

t.test('a search that overlaps a deletion still finds all the other sessions', async (t) => {
  const { storage, indexer, search } = open(t)
  storage.eraser.include((serial) => indexer.erase(serial))
  const sessions = await Promise.all(Array.from({ length: 60 }, () => storeSession(storage, [reply('otter')])))
  for (const { id } of sessions.splice(0, 5)) {
    const searching = search({ q: 'otter', limit: 100 })
    await storage.eraser.remove(id)
    await storage.eraser.wipe()
    const found = (await searching).results.map(({ sessionId }) => sessionId)
    t.same(found.slice(0, 55), sessions.map(({ id }) => id).reverse())
  }
})

const LONG = 'la '.repeat(750_000)

t.test('a deletion leaves large sessions indexed, and small ones are still found', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  storage.eraser.include((serial) => indexer.erase(serial))
  const logs = [[reply('a vole')], [reply('a stoat'), reply(LONG)], [reply('a shrew')]]
  const [{ id }] = await Promise.all(logs.map((events) => storeSession(storage, events)))
  t.same(await snippets('vole'), ['a vole'])
  await storage.eraser.remove(id)
  await storage.eraser.wipe()
  t.same(
    ['vole', 'stoat'].map((text) => filesWith(join(data, 'search'), text).length),
    [0, 1],
  )
  t.same(await snippets('shrew'), ['a shrew'])
})

t.test('indexing gives way to a deletion, even in the middle of an event', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  mkdirSync(join(data, 'search'))
  await storeSession(storage, [reply(`a marten ${LONG}`)])
  const [log] = await storage.sessions.marks()
  const entries = await storage.log.read(log.id, { from: 1, to: log.head, bytes: 1e6 })
  const page = entries.map((entry) => ({ entry }))
  const [head] = await Promise.all([indexer.thread.run('add', log, 0, page), indexer.thread.run('erase', 2)])
  t.equal(head, 0)
  t.match(await snippets('marten'), [/^a marten/])
})

t.test('any stretch of a phrase finds it', async (t) => {
  const { storage, search } = open(t)
  const letters = Array.from('it is a whole 𐐀𐐁 phrase, é 数据 x')
  await storeSession(storage, [reply(letters.join(''))])
  for (let from = 0; from < letters.length; from++) {
    for (let to = from + 2; to <= Math.min(from + 13, letters.length); to++) {
      const q = letters.slice(from, to).join('')
      const { results, loose } = await search({ q })
      if (loose || !results.some(({ type }) => type === 'assistant_text')) t.fail(q)
    }
  }
  t.pass()
})

t.test('small sessions cost the index little, and one that grows leaves nothing among them', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  storage.eraser.include((serial) => indexer.erase(serial))
  const texts = Array.from({ length: 40 }, (_, n) => `newt ${n}.`)
  const sessions = await Promise.all(texts.map((text) => storeSession(storage, [reply(text)])))
  const newestFirst = texts.toReversed()
  t.same(await snippets('newt'), newestFirst)
  t.ok(statSync(join(data, 'search', '0.db')).size < 40 * 4096, 'less than a page each')

  const { id } = sessions[20]
  const record = await storage.sessions.get(id)
  const events = [reply(LONG, { pos: ++record.session.head, ts: Date.now() })]
  await storage.commit({ ...record, events, amendments: [], keys: [], agentIds: [] })
  indexer.changed()
  t.same(await snippets('newt'), newestFirst)
  await storage.eraser.remove(id)
  await storage.eraser.wipe()
  t.same(
    ['newt 20.', 'newt 21.'].map((text) => filesWith(join(data, 'search'), text).length),
    [0, 1],
  )
})

t.test('an index that is missing or damaged is built again from the log', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  await storeSession(storage, [reply('a heron'), ...Array.from({ length: 200 }, (_, n) => reply(`${n} `.repeat(200)))])
  const file = join(data, 'search', '0.db')
  const faults = {
    missing: () => rmSync(join(data, 'search'), { recursive: true }),
    'not a database': () => writeFileSync(file, 'junk'.repeat(2000)),
    'cut short': () => writeFileSync(file, readFileSync(file).subarray(0, 50_000)),
    'damaged inside': () => writeFileSync(file, readFileSync(file).fill(0xff, 3 * 4096)),
    'of another format': () => writeFileSync(file, readFileSync(file).fill(9, 63, 64)),
  }
  const herons = ['a heron']
  await snippets('heron')
  for (const [name, cause] of Object.entries(faults)) {
    await indexer.thread.end()
    cause()
    t.same(await snippets('heron'), herons, name)
    herons.unshift(`a heron, once it was ${name}`)
    await storeSession(storage, [reply(herons[0])])
    indexer.changed()
    t.same(await snippets('heron'), herons, `${name}, and grown since`)
  }
})

t.test('a search needs no thread until there is more to index, and follows a file that was replaced', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  await storeSession(storage, [reply('a plover')])
  await snippets('plover')
  await indexer.thread.end()
  t.same([await snippets('plover'), indexer.thread.running], [['a plover'], false])

  rmSync(join(data, 'search', '0.db'))
  await storeSession(storage, [reply('another plover')])
  indexer.changed()
  t.same(await snippets('plover'), ['another plover', 'a plover'])
})

t.test('a file that is removed while the index is in use is not read for ever after', async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  await storeSession(storage, [reply('a dunlin')])
  await snippets('dunlin')
  await indexer.thread.end()
  await indexer.using(async () => rmSync(join(data, 'search', '0.db')))
  await storeSession(storage, [reply('another dunlin')])
  indexer.changed()
  t.same(await snippets('dunlin'), ['another dunlin', 'a dunlin'])
})

t.test('a deletion leaves no removed index file open', { skip: process.platform !== 'linux' }, async (t) => {
  const { data, storage, indexer, snippets } = open(t)
  storage.eraser.include((serial) => indexer.erase(serial))
  const { id } = await storeSession(storage, [reply('a curlew')])
  const targetOf = (fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`)
    } catch {
      return ''
    }
  }
  const held = () => readdirSync('/proc/self/fd').filter((fd) => targetOf(fd).includes(join(data, 'search')))
  await snippets('curlew')
  t.not(held().length, 0)
  rmSync(join(data, 'search'), { recursive: true })
  await storage.eraser.remove(id)
  await storage.eraser.wipe()
  t.same(held(), [])
})

t.test('a search finds the same however often it pauses, and among any number of near misses', async (t) => {
  const { data, storage, snippets } = open(t)
  const misses = ['a paper on the shore', 'sandpiper on the sand', 'a sandpit, a piper on the shore']
  const expected = []
  for (let n = 0; n < 25; n++) {
    expected.unshift(`${n}: sandpiper on the shore`)
    await storeSession(
      storage,
      [...misses, expected[0], ...misses].map((text) => reply(text)),
    )
  }
  t.same(await snippets('sandpiper on the shore'), expected)

  const reader = new Reader(join(data, 'search'))
  const job = { terms: ['sandpiper on the shore'], from: startAt(Infinity), oldest: 0, limit: 50, perSession: 1 }
  const found = []
  for (let hits, rest = job; rest; found.push(...hits.map(({ result }) => result.snippet)))
    ({ hits, rest } = find(reader, rest, { ms: 0, passages: Infinity }))
  t.same(found, expected)
  t.match(find(reader, job, { ms: Infinity, passages: 10 }), { hits: { length: 0 }, rest: job }, 'a large part waits')
  reader.close()
})

t.test('after an older backup is restored, only what it holds is found', async (t) => {
  const first = open(t)
  const { id } = await storeSession(first.storage, [reply('crane one')])
  await first.close()
  const [file, backup] = [join(first.data, 'holdfast.db'), join(tempFolder(), 'backup')]
  copyFileSync(file, backup)

  for (const texts of [['crane two', 'crane three'], ['crane 2', 'crane 3', 'crane 4'], []]) {
    const data = tempFolder()
    copyFileSync(backup, join(data, 'holdfast.db'))
    const storage = openStorage(data, { mayMigrate: false })
    const record = await storage.sessions.get(id)
    const events = texts.map((text) => reply(text, { pos: ++record.session.head, ts: Date.now() }))
    await storage.commit({ ...record, events, amendments: [], keys: [], agentIds: [] })
    const indexer = new Indexer(storage, join(first.data, 'search'), { warn() {} })
    const { results } = await runSearch(sourcesOf(storage, indexer), { q: 'crane' }, new AbortController().signal)
    t.same(results.map(({ snippet }) => snippet).reverse(), ['crane one', ...texts])
    await indexer.close().then(storage.close)
  }
})

t.test('no thread runs until a quiet moment, which indexes what is new and then ends it', async (t) => {
  const { data, storage, indexer } = open(t, { quiet: 20 })
  await storeSession(storage, [reply('a stork')])
  indexer.changed()
  t.same([indexer.thread.running, existsSync(join(data, 'search'))], [false, false])
  await until(() => indexer.thread.running || existsSync(join(data, 'search')), 'the thread to start')
  await until(() => !indexer.thread.running, 'the thread to end')
  t.equal(filesWith(join(data, 'search'), 'a stork').length, 1)
})

t.test('a search that will not wait says that the index is behind', async (t) => {
  const { storage, search } = open(t)
  await storeSession(storage, [reply('an egret')])
  t.match(await search({ q: 'egret', wait: 0 }), { indexing: Number })
  t.match(await search({ q: 'egret', wait: 60_000 }), { indexing: undefined, results: [{ snippet: 'an egret' }] })
})

t.test('any stretch of a text finds it, wherever its passages are cut', async (t) => {
  const { storage, search } = open(t)
  const letters = fc.constantFrom(...Array.from('abAB"(*ßÄİΣﬁ数据서버😀𠮷'))
  const [text] = fc.sample(fc.array(letters, { minLength: 6000, maxLength: 6000 }), { seed: 1, numRuns: 1 })
  await storeSession(storage, [{ type: 'tool_result', id: 'a', name: 'Bash', output: text.join('') }])
  const stretches = fc.tuple(fc.nat(5870), fc.oneof(fc.integer({ min: 1, max: 4 }), fc.constant(128)))
  for (const [start, length] of fc.sample(stretches, { seed: 1, numRuns: 200, unbiased: true })) {
    const q = text.slice(start, start + length).join('')
    const [{ snippet, matches }, ...others] = (await search({ q })).results
    const shown = matches.map(({ start, end }) => snippet.slice(start, end))
    if (others.length > 0 || !snippet.isWellFormed() || !shown[0] || (length > 4 && shown[0] !== q)) t.fail(q)
  }
  t.pass()
})

t.test('the text of an output with millions of lines is made within a small heap', async (t) => {
  const program = `
    const { textOf } = await import(${JSON.stringify(import.meta.resolve('#plugins/search/event-text.js'))})
    console.log(textOf({ type: 'tool_result', output: 'ab\\r\\n '.repeat(2e6) }) === 'ab '.repeat(2e6).trim())`
  const flags = ['--max-old-space-size=64', '--input-type=module', '--eval', program]
  t.equal(spawnSync(process.execPath, flags, { encoding: 'utf8' }).stdout, 'true\n')
})
