import t from 'tap'
import { startServer } from '../support/server.js'

const server = await startServer(t, { flags: { ringEvents: 10, idleSeconds: 0.1 } })
const answer = (client, approvalId, optionId = 'yes', more) =>
  client.command({ type: 'answer', approvalId, optionId, ...more })
const requestsIn = (events) => events.filter(({ type }) => type === 'approval_request')
const answersTo = (agent) => agent.commands.filter(({ type }) => type === 'answer')

t.test('three open at once are all replayed, and each answer reaches its own request', async (t) => {
  const { id, agent, client } = await server.working()
  for (const name of ['one', 'two', 'three']) await agent.ask(name)
  await client.sees({ id: 'three' })
  const late = await server.attach(id)
  t.same(
    requestsIn(late.events).map(({ id, stamp }) => [id, stamp]),
    [
      ['one', undefined],
      ['two', undefined],
      ['three', undefined],
    ],
  )

  await answer(late, 'three')
  await answer(late, 'one', 'no', { message: 'Not that' })
  t.equal(late.session.status, 'waiting')
  await answer(late, 'two')
  t.equal(late.session.status, 'working')
  t.same(
    [await agent.next('answer'), await agent.next('answer'), await agent.next('answer')],
    [
      { type: 'answer', approvalId: 'three', optionId: 'yes' },
      { type: 'answer', approvalId: 'one', optionId: 'no', message: 'Not that' },
      { type: 'answer', approvalId: 'two', optionId: 'yes' },
    ],
  )
  const stamps = requestsIn((await server.attach(id)).events).map(({ stamp }) => stamp)
  t.match(
    stamps,
    ['denied', 'allowed', 'allowed'].map((outcome) => ({ outcome, by: 'Test', ts: Number })),
  )
  t.same(
    requestsIn(await server.transcript(id)).map(({ stamp }) => stamp),
    stamps,
    'the ring agrees with the log',
  )
})

t.test('of two devices that answer at once, one wins and is named', async (t) => {
  const { id, agent, client } = await server.working()
  const phone = await server.attach(id, {}, await server.newToken('Phone'))
  await agent.ask('card')
  await phone.sees({ id: 'card' })
  const replies = await Promise.all([answer(phone, 'card', 'no'), answer(client, 'card')])
  t.same(
    replies.map(({ type, code }) => code ?? type).sort((a, b) => a.localeCompare(b)),
    ['ack', 'already_resolved'],
  )
  const winner = replies[0].type === 'ack' ? { outcome: 'denied', by: 'Phone' } : { outcome: 'allowed', by: 'Test' }
  t.match(await client.sees({ type: 'approval_resolved' }), winner)
  await client.command({ type: 'interrupt' })
  await agent.next('interrupt')
  t.equal(answersTo(agent).length, 1)
})

const endings = {
  'the agent dies': ({ agent }) => agent.exit(),
  'the turn fails': ({ agent }) => agent.end('error'),
  'Stop is pressed': ({ client }) => client.command({ type: 'interrupt' }),
  'the agent withdraws it': ({ agent }) => agent.say({ type: 'approval_withdrawn', id: 'card' }),
}
for (const [cause, end] of Object.entries(endings)) {
  t.test(`a card is cancelled, live and in replay, when ${cause}`, async (t) => {
    const turn = await server.working()
    await turn.agent.ask('card')
    await turn.client.status('waiting')
    await end(turn)
    await turn.client.sees({ type: 'approval_resolved', outcome: 'cancelled' })
    t.match(requestsIn((await server.attach(turn.id)).events), [{ stamp: { outcome: 'cancelled' } }])
    t.match(await answer(turn.client, 'card'), { code: 'already_resolved' })
    t.same(answersTo(turn.agent), [])
  })
}

t.test(
  'a card that has left the ring, with no client for longer than the idle time, is still answerable',
  async (t) => {
    const { id, agent, client } = await server.working()
    await agent.ask('old')
    for (let n = 0; n < 30; n++) await agent.text(`block ${n}`)
    await client.sees({ text: 'block 29' })
    client.ws.terminate()
    // The release of another session shows that the idle time has passed.
    const other = await server.working()
    await other.agent.end()
    other.client.ws.terminate()
    await other.agent.closed

    const late = await server.attach(id)
    t.match(late.events.slice(0, 3), [{ pos: 1 }, { pos: 4, id: 'old' }, { pos: 25 }])
    t.equal((await server.call('GET', '/v1/sessions')).sessions[0].id, id, 'it leads the list')
    t.match(await answer(late, 'old'), { type: 'ack' })
    t.match(await agent.next('answer'), { approvalId: 'old' })
    t.same(requestsIn((await server.attach(id)).events), [], 'once settled it is no longer pinned')
  },
)

t.test("a background task's card outlives the turn", async (t) => {
  const { agent, client } = await server.working()
  await agent.ask('task', { background: true })
  await agent.end()
  await client.sees({ type: 'turn_end' })
  t.match(await answer(client, 'task'), { type: 'ack' })
  t.match(client.session, { status: 'idle', running: false })
})

t.test('a wrong answer is refused, and the card stays', async (t) => {
  const { agent, client } = await server.working()
  const options = [{ label: 'A' }, { label: 'B' }]
  const questions = [
    { question: 'One?', options },
    { question: 'Many?', options, multiSelect: true },
    { question: 'constructor', options },
  ]
  await agent.ask('ask', { kind: 'question', input: { questions } })
  await client.status('waiting')
  const right = { 'One?': 'A', 'Many?': ['B', 'my own words'], constructor: 'Neither' }
  t.match(await answer(client, 'nothing'), { code: 'unknown_approval' })
  t.match(await answer(client, 'ask', 'maybe', { answers: right }), { code: 'invalid_answer' })
  for (const answers of [
    undefined,
    { 'One?': 'A', 'Many?': 'B' },
    { ...right, 'One?': ['A', 'B'] },
    { ...right, 'Many?': [] },
    { ...right, 'Else?': 'A' },
  ]) {
    t.match(await answer(client, 'ask', 'yes', { answers }), { code: 'invalid_answer' })
  }
  t.equal(client.session.status, 'waiting')
  await answer(client, 'ask', 'yes', { answers: right })
  t.same((await agent.next('answer')).answers, right)
})

t.test('a huge request keeps its options and its id, and can be fetched whole', async (t) => {
  const { id, agent, client } = await server.working()
  const input = { file_path: '/a', content: 'line\n'.repeat(100_000) }
  await agent.ask('huge', { input })
  const request = await client.sees({ id: 'huge' })
  t.match(request, { options: [{ id: 'yes' }, { id: 'no' }], input: { file_path: '/a' }, full: Object })
  t.same((await server.call('GET', `/v1/sessions/${id}/blobs/${request.full.blob}`)).input, input)
  t.match(await answer(client, 'huge'), { type: 'ack' })
})

t.test('a compressed replay, which is cached, is the plain one, also after a stamp', async (t) => {
  const { id, agent, client } = await server.working()
  await agent.text('Words, 言葉, '.repeat(500))
  await agent.ask('card')
  await client.status('waiting')
  for (const round of ['first', 'again', 'stamped']) {
    if (round === 'stamped') await answer(client, 'card')
    const [plain, compressed] = [await server.attach(id), await server.attach(id, { compress: true })]
    t.same([plain.ws.extensions, compressed.ws.extensions], ['', 'permessage-deflate'])
    t.same(compressed.frames, plain.frames)
  }
  const codings = { 'gzip, deflate': 'gzip', 'gzip, BR;q=0.9': 'br', 'br; q=0, gzip': 'gzip', identity: null }
  for (const [accepted, coding] of Object.entries(codings)) {
    const headers = { 'accept-encoding': accepted }
    const page = await server.fetch(`/v1/sessions/${id}/transcript?compress=true`, { headers })
    t.same([page.headers.get('content-encoding'), (await page.json()).events], [coding, await server.transcript(id)])
  }
  t.match(await (await server.attach(id, { compress: true })).send('long '.repeat(2000)), { type: 'ack' })
})
