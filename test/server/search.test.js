import t from 'tap'
import { connect } from '../client/support.js'
import { reply } from '../support/logs.js'
import { startServer } from '../support/server.js'

const server = await startServer(t)
const client = connect(t, server)
const { id, agent, client: socket } = await server.working()

/** Resolves with the last of the events as soon as it is committed. */
async function say(...events) {
  await agent.say(...events)
  return socket.sees({ type: events.at(-1).type, id: events.at(-1).id })
}
const found = async (q, query) => (await client.search({ q, ...query })).results
const places = async (q) => (await found(q)).map(({ pos }) => pos)
const marked = ({ snippet, matches }) => matches.map(({ start, end }) => snippet.slice(start, end))

t.test('what is committed is found by the next search, once per event, the newest first', async (t) => {
  const expected = []
  for (const event of [
    reply('A walrus, and another walrus'),
    { type: 'thinking', id: 'think', text: 'Walrus?' },
    { type: 'tool_call', id: 'run', name: 'Bash', input: { command: 'grep "walrus" .' } },
    { type: 'tool_call', id: 'edit', name: 'MultiEdit', input: { edits: [{ file_path: '/src/walrus.ts' }] } },
    { type: 'tool_result', id: 'run', name: 'Bash', output: '\x1b[31mwal\x1b[0mrus\0tusk' },
  ]) {
    expected.unshift((await say(event)).pos)
    t.same(await places('walrus'), expected)
  }
  const { title, cwd } = await server.session(id)
  const oldest = (await found('walrus')).at(-1)
  t.match(oldest, { sessionId: id, title, cwd, type: 'assistant_text', snippet: 'A walrus, and another walrus' })
  t.same(marked(oldest), ['walrus', 'walrus'])
  t.same(await places('file_path'), [], 'field names are not text')
  t.same(await places(cwd), [1])
})

t.test('it finds German, short Chinese and Korean words, and code', async (t) => {
  const cases = [
    ['Die Dateigröße der Übersicht', { GRÖSSE: 'größe', übersicht: 'Übersicht', 'u\u0308ber': 'Über', uber: 'Über' }],
    ['请检查数据库的连接', { 数据: '数据', 连接: '连接', 库: '库' }],
    ['서버가 응답하지 않습니다', { 서버: '서버', 응답: '응답' }],
    ['ΟΔΟΣ 🎉 ｆｕｌｌ İzmir', { οδός: 'ΟΔΟΣ', '🎉': '🎉', full: 'ｆｕｌｌ', izmir: 'İzmir' }],
    ['useEffect(() =>\n\t{ qz }', { 'useEffect(': 'useEffect(', '=> {': '=> {', qz: 'qz' }],
  ]
  await say(reply('useEffect is a hook. 数字 and 根据'), ...cases.map(([text]) => reply(text)))
  for (const [, queries] of cases) {
    for (const [q, shown] of Object.entries(queries)) t.same((await found(q)).map(marked), [[shown]], q)
  }
})

t.test('any query is plain text', async (t) => {
  const queries = ['"', '""a"', 'NEAR(a b)', 'x*', '^y', 'text:z', '100%', 'a_c', "'; --", '\\', '-v', 'owl OR bat']
  await say(reply('abc 1000 owl'), reply('bat'), ...queries.map((q) => reply(`¦${q}¦`)))
  for (const q of queries) {
    const results = await found(q)
    t.ok(results.some(({ snippet }) => snippet === `¦${q}¦`) && results.every(({ snippet }) => snippet.includes(q)), q)
  }
  for (const q of ['', ' \n', '\0', '\u0301']) t.same(await found(q), [])
  await t.rejects(found('x'.repeat(257)), { code: 'invalid_request', message: /256/ })
  t.equal((await server.fetch('/v1/search?q=walrus', { token: 'wrong' })).status, 401)
})

t.test('the words of a query are found apart only if nothing has them together', async (t) => {
  const apart = await say(reply('The kettle was green'))
  const loose = await client.search({ q: 'green kettle' })
  t.match(loose, { loose: true, results: [{ pos: apart.pos }] })
  t.same(marked(loose.results[0]), ['kettle', 'green'])
  const together = await say(reply('A green\nkettle'))
  t.same(await places('green kettle'), [together.pos])
})

t.test('all of a shortened event is found, as one result', async (t) => {
  const output = `${'a filler line\n'.repeat(50_000)}the very last straw`
  const { pos, full } = await say({ type: 'tool_result', id: 'long', name: 'Bash', output })
  t.ok(full)
  t.match(await found('last straw'), [{ pos, snippet: /^….* the very last straw$/ }])
  t.same(await places('filler line'), [pos])
})

t.test('text that has left the conversation is not found, and a queued message only once', async (t) => {
  await say(reply('a mirage', { id: 'mirage' }))
  await socket.send('a lantern', { id: 'kept' })
  await socket.send('a candle', { id: 'dropped' })
  t.match(await found('lantern'), [{ type: 'message_queued' }])
  await socket.command({ type: 'cancel', messageId: 'dropped' })
  await agent.say({ type: 'retracted', ids: ['mirage'] })
  await agent.end()
  await agent.take()
  const { pos } = await socket.sees({ type: 'user_message', id: 'kept' })
  t.same([await places('lantern'), await places('candle'), await places('mirage')], [[pos], [], []])
})

t.test('pages have no gap or repeat, and can be kept to a session or to a few of each', async (t) => {
  const other = await server.working()
  const pebbles = () => Array.from({ length: 12 }, (_, n) => reply(`pebble ${n} of many`))
  await say(...pebbles())
  await other.agent.say(...pebbles())
  await other.client.sees({ text: 'pebble 11 of many' })
  await server.command(other.id, { type: 'configure', id: 'archive', archived: true })
  async function all(query) {
    const results = []
    for (let page = {}, first = true; first || page.next; first = false) {
      page = await client.search({ q: 'pebble', limit: 2, cursor: page.next, ...query })
      results.push(...page.results.map(({ sessionId, snippet }) => [sessionId, Number(snippet.split(' ')[1])]))
    }
    return results
  }
  const newest = (session, count) => Array.from({ length: count }, (_, n) => [session, 11 - n])
  t.same(await all(), [...newest(other.id, 12), ...newest(id, 12)])
  t.same(await all({ q: 'many pebble' }), await all())
  t.same(await all({ perSession: 3 }), [...newest(other.id, 3), ...newest(id, 3)])
  t.same(await all({ session: id }), newest(id, 12))
  t.same(await all({ session: other.id }), newest(other.id, 12))
  await t.rejects(all({ session: 'nope' }), { code: 'session_not_found' })
})

t.test('text is found as it is shown, across its formatting', async (t) => {
  const { pos } = await say(
    reply('- [x] call `flush()`, then **不是线程安全**的 [the *guide*](https://a.test/otter) &amp; $x^*y^*$'),
  )
  for (const q of ['call flush(), then', '不是线程安全的', 'the guide & x^*y^*', 'a.test/otter']) {
    const { results, loose } = await client.search({ q })
    t.same([results.map((result) => [result.pos, marked(result)]), loose], [[[pos, [q]]], undefined])
  }
  const plan = await say({ type: 'tool_call', id: 'plan', name: 'ExitPlanMode', input: { plan: 'Feed **the** heron' } })
  t.same(await places('feed the heron'), [plan.pos])
})

t.test('titles are found first, in pages, and as they are now', async (t) => {
  const ids = []
  for (const title of ['Lemur one', 'Lemur two', 'Lemur three'])
    ids.unshift((await server.call('POST', '/v1/sessions', { agent: 'demo', cwd: server.data, title })).id)
  await say(reply('A lemur'))
  const results = []
  for (let page = {}, first = true; first || page.next; first = false) {
    page = await client.search({ q: 'lemur', limit: 1, cursor: page.next })
    results.push(...page.results.map(({ sessionId, type }) => [sessionId, type]))
  }
  t.same(results, [...ids.map((each) => [each, 'title']), [id, 'assistant_text']])
  t.match(await found('lemur', { session: ids[1] }), { length: 1, 0: { snippet: 'Lemur two', pos: 1 } })
  await server.call('POST', `/v1/sessions/${ids[1]}/commands`, { type: 'configure', id: 'rename', title: 'Gibbon' })
  t.same(await found('lemur', { session: ids[1] }), [])
  t.match(await found('gibbon'), [{ sessionId: ids[1], type: 'title' }])
})

t.test('a preview has no Markdown, and spells out a direction override', async (t) => {
  await say(reply('## Done\n\n- See [the *docs*](https://a.test) and `a_b`\n- exe.\u202etxt'))
  t.equal((await server.call('GET', `/v1/sessions/${id}`)).preview, 'Done See the docs and a_b exe.‹U+202E›txt')
})
