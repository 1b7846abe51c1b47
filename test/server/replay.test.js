import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t, { flags: { ringEvents: 20, ringBytes: 60_000 } })
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => from + n)
const positions = (events) => events.map(({ pos }) => pos)
const cursorAt = ({ pos, ts }) => `${pos}-${ts}`

async function sayMany({ agent, client }, count, size = 1) {
  const ids = range(1, count).map(() => crypto.randomUUID())
  await agent.say(...ids.map((id) => ({ type: 'assistant_text', id, text: 'x'.repeat(size) })))
  await client.sees({ id: ids.at(-1) })
}

t.test('a new session replays its anchor in one envelope, unasked', async (t) => {
  const session = await server.createSession()
  const { frames } = await server.attach(session.id)
  const facts = { seq: 0, last: true, truncated: false, running: false, oldest: 1, resumed: false }
  t.same(frames, [{ type: 'structured_replay', ...facts, session, events: await server.transcript(session.id) }])
})

t.test('past the cap on events, the anchor and the queue are still replayed, and the gap is owned up to', async (t) => {
  const turn = await server.working()
  await turn.client.send('still queued')
  await sayMany(turn, 50)
  const late = await server.attach(turn.id)
  t.match(late.envelopes, [{ truncated: true, oldest: 35, running: true }])
  t.same(positions(late.events), [1, 4, ...range(35, 54)])
})

t.test('the cap on bytes and `tail` shorten the run too', async (t) => {
  const turn = await server.working()
  await sayMany(turn, 10, 9_000)
  t.same(positions((await server.attach(turn.id)).events), [1, ...range(8, 13)])
  t.same(positions((await server.attach(turn.id, { tail: 20_000 })).events), [1, 12, 13])
  t.same(positions((await server.attach(turn.id, { tail: 0 })).events), [1, 13])
})

t.test('what was left out can be paged back, with no gap or repeat', async (t) => {
  const turn = await server.working()
  await sayMany(turn, 100, 500)
  const page = (query) => server.call('GET', `/v1/sessions/${turn.id}/transcript?${new URLSearchParams(query)}`)
  const whole = await server.transcript(turn.id)

  let backwards = []
  for (let got = { more: true }; got.more; backwards = [...got.events, ...backwards]) {
    got = await page({ before: backwards[0]?.pos ?? 10_000, bytes: 3000 })
  }
  const forwards = []
  for (let got = { more: true }; got.more; forwards.push(...got.events)) {
    got = await page({ after: forwards.length, bytes: 3000 })
  }
  t.same(backwards, whole)
  t.same(forwards, whole)
  t.same(await page({ before: 50, bytes: 1 }), { events: [whole[48]], more: true }, 'never empty while there is any')
  t.same(await page({ before: 1 }), { events: [], more: false })
  t.same(await page({ after: 103 }), { events: [], more: false })
  t.same(positions((await page({ bytes: 1300 })).events), [102, 103])
})

t.test('a cursor resumes only if the log has that very event and the rest fits', async (t) => {
  const turn = await server.working()
  await sayMany(turn, 30, 100)
  const log = await server.transcript(turn.id)
  const attach = (event, more) => server.attach(turn.id, { after: cursorAt(event), ...more })

  t.match((await attach(log.at(-1))).envelopes, [{ resumed: true, events: { length: 0 }, session: { head: 33 } }])
  const edge = await attach(log[12])
  t.same([edge.envelopes[0].resumed, edge.events], [true, log.slice(13)])
  for (const [why, event, more] of [
    ['too old', log[11]],
    ['more than the tail', log[20], { tail: 500 }],
    ['another event at that place', { pos: 30, ts: log[29].ts - 1 }],
    ['past the head', { pos: 34, ts: log.at(-1).ts }],
    ['before the first event', { pos: 0, ts: 0 }],
  ]) {
    const { envelopes, events } = await attach(event, more)
    t.match([envelopes[0].resumed, events[0].pos, events.at(-1).pos], [false, 1, 33], why)
  }
})

t.test('a reply of 50,000 deltas is one block, and pushes nothing out of the ring', async (t) => {
  const { id, agent, client } = await server.working()
  const words = range(1, 50_000).map((n) => `${n} `)
  await agent.say(...words.map((text) => ({ type: 'text_delta', id: 'long', kind: 'assistant_text', text })))
  const text = words.join('')
  await until(() => client.drafts.long === text, 'the draft to be whole')

  const during = await server.attach(id)
  t.ok(during.drafts.long === text && during.envelopes.length > 1, 'a long draft spans envelopes')
  await agent.text(text, 'long')
  await client.sees({ type: 'assistant_text' })
  const after = await server.attach(id)
  t.same([positions(after.events), after.drafts, after.envelopes[0].truncated], [[1, 2, 3, 4], {}, false])
  t.ok((await server.call('GET', `/v1/sessions/${id}/blobs/${after.events[3].full.blob}`)).text === text)
})

t.test('a client that predates envelopes sees nothing twice', async (t) => {
  const turn = await server.working()
  await sayMany(turn, 3)
  await turn.agent.delta('draft', 'Once')
  await turn.client.sees({ type: 'text_delta' })
  turn.client.ws.terminate()
  const again = await server.attach(turn.id)
  await sayMany({ ...turn, client: again }, 2)
  const bare = [...turn.client.frames, ...again.frames]
  t.same(positions(bare.filter(({ pos }) => pos)), range(2, 8))
  t.match(
    bare.filter(({ type }) => type === 'text_delta'),
    { length: 1, 0: { text: 'Once' } },
  )
})

t.test('a cursor survives a restart, but not the restoring of an older backup', async (t) => {
  const turn = await server.working()
  await turn.agent.end()
  await turn.client.status('idle')
  const backup = join(tempFolder(), 'data')
  await server.end()
  cpSync(server.data, backup, { recursive: true })
  await server.start()

  const resumed = await server.attach(turn.id, { after: cursorAt(turn.client.events.at(-1)) })
  t.match(resumed.envelopes, [{ resumed: true }])
  await resumed.send('lost with the restore')
  const newest = resumed.events.at(-1)
  await server.end()
  rmSync(server.data, { recursive: true })
  cpSync(backup, server.data, { recursive: true })
  await server.start()

  await server.command(turn.id, { type: 'send', id: 'other', text: 'another past' })
  const fresh = await server.attach(turn.id, { after: cursorAt(newest) })
  t.equal(fresh.session.head, newest.pos, 'the log is just as long')
  t.same([fresh.envelopes[0].resumed, fresh.events], [false, await server.transcript(turn.id)])
})
